import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { DependenciesEffect } from '../shared/installs.ts';
import { lstatIfPresent } from '../system/files.ts';
import { isIntact, readLedger, removeLedger, writeLedger } from '../system/packages/ledger.ts';
import type { EffectKind } from './effect.ts';

export type { DependenciesEffect };

export const dependencies: EffectKind<DependenciesEffect, null> = {
  livesIn: 'worktree',
  apply({ install }, { root, adminDir }) {
    const earlier = readLedger(adminDir, install)?.made ?? [];
    const made = install.outputs.filter(
      (path) => earlier.includes(path) || !lstatIfPresent(join(root, path)),
    );
    writeLedger(adminDir, install, { made, parents: [], stage: 'install' });
    return null;
  },
  inspect: ({ install }, _result, { root, adminDir }) => isIntact(root, readLedger(adminDir, install)),
  revert({ effect: { install } }, { root, adminDir, removing }) {
    if (removing) return;
    for (const path of readLedger(adminDir, install)?.made ?? []) {
      rmSync(join(root, path), { recursive: true, force: true });
    }
    removeLedger(adminDir, install);
  },
};
