import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { InstallEffect } from '../shared/installs.ts';
import { isIntact, readLedger, writeLedger } from '../system/packages/ledger.ts';
import { MANAGERS } from '../system/packages/managers.ts';
import { runProjectCommand } from '../system/project-command.ts';
import type { EffectKind } from './effect.ts';

export type { InstallEffect };

export const install: EffectKind<InstallEffect, null> = {
  livesIn: 'worktree',
  async apply({ install }, context) {
    const { root, adminDir } = context;
    await runProjectCommand('command' in install ? install.command : MANAGERS[install.manager].install, {
      cwd: join(root, install.directory),
      env: {
        ...context.environment(install.directory),
        ...('manager' in install && MANAGERS[install.manager].env),
      },
      owner: `${context.id}/install`,
      signal: context.signal,
      onLine: context.output,
      hint: 'Fix what it reports, then run: wt-env up',
    });
    const expected = install.outputs.find((path) => existsSync(join(root, path)));
    writeLedger(adminDir, install, {
      made: [],
      parents: [],
      ...readLedger(adminDir, install),
      stage: 'done',
      expected,
    });
    return null;
  },
  inspect({ install }, _result, { root, adminDir }) {
    const ledger = readLedger(adminDir, install);
    return isIntact(root, ledger) && ledger.stage === 'done';
  },
  revert() {},
};
