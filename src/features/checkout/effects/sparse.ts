import { dirname } from 'node:path';
import type { BaseEffect, EffectKind } from '../../../journal/effect.ts';
import { coneFor, flagFiles, readSparse, type SparseState, writeSparse } from '../../../system/git/sparse.ts';

export interface SparseEffect extends BaseEffect {
  kind: 'sparse';
  directories: string[];
  before: SparseState | null;
  /** Files whose edits the user hid with `--skip-worktree`. A sparse checkout resets that flag, so they get `--assume-unchanged` meanwhile. */
  hidden?: string[] | undefined;
}

async function isNarrowed({ directories }: SparseEffect, root: string, adminDir: string): Promise<boolean> {
  const current = await readSparse(root, dirname(adminDir));
  return current?.cone === true && current.patterns === coneFor(directories).patterns;
}

export const sparse: EffectKind<SparseEffect, null> = {
  livesIn: 'worktree',
  revertsInSteps: true,
  async apply(effect, { root, adminDir, commonDir = '' }) {
    if (await isNarrowed(effect, root, adminDir)) return null;
    await flagFiles(root, '--assume-unchanged', effect.hidden ?? []);
    await writeSparse(root, commonDir, coneFor(effect.directories));
    return null;
  },
  // A cone that the user has since widened or changed is theirs.
  inspect: () => true,
  async revert({ effect, done }, { root, adminDir, commonDir = '', removing }) {
    if (removing || (done && !(await isNarrowed(effect, root, adminDir)))) return;
    await writeSparse(root, commonDir, effect.before);
    for (const flag of ['--skip-worktree', '--no-assume-unchanged'])
      await flagFiles(root, flag, effect.hidden ?? []);
  },
};
