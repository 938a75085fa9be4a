import { mkdirSync } from 'node:fs';
import type { BaseEffect, EffectKind } from '../../../journal/effect.ts';
import { containedPath, ownPath } from '../../../system/containment.ts';
import { lstatIfPresent, removeEmptyDirectories } from '../../../system/files.ts';

/** A directory that exists only to hold files that we bring. */
export interface DirectoryEffect extends BaseEffect {
  kind: 'directory';
  path: string;
}

export const directory: EffectKind<DirectoryEffect, null> = {
  livesIn: 'worktree',
  revertPhase: () => 'after-files',
  apply({ path }, { root, source }) {
    const mode = lstatIfPresent(`${source}/${path}`)?.mode ?? 0o777;
    mkdirSync(containedPath(root, path), { recursive: true, mode: (mode & 0o777) | 0o700 });
    return null;
  },
  inspect: ({ path }, _result, { root }) => lstatIfPresent(`${root}/${path}`) !== undefined,
  revert({ effect }, { root }) {
    const path = ownPath(root, effect.path);
    if (path) removeEmptyDirectories([path]);
  },
};
