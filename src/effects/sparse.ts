import { dirname } from 'node:path';
import {
  coneFor,
  readSparse,
  releaseDirectories,
  type SparseState,
  writeSparse,
} from '../system/git/sparse.ts';
import { removeInBackground } from '../system/packages/retire.ts';
import type { BaseEffect, EffectKind } from './effect.ts';

export interface SparseEffect extends BaseEffect {
  kind: 'sparse';
  directories: string[];
  before: SparseState | null;
}

async function isNarrowed({ directories }: SparseEffect, root: string, adminDir: string): Promise<boolean> {
  const current = await readSparse(root, dirname(adminDir));
  return current?.cone === true && current.patterns === coneFor(directories).patterns;
}

export const sparse: EffectKind<SparseEffect, null> = {
  livesIn: 'worktree',
  revertsInSteps: true,
  async apply(effect, context, earlier) {
    const { root, adminDir, commonDir = '' } = context;
    if (await isNarrowed(effect, root, adminDir)) return null;
    const narrow = (): Promise<void> => writeSparse(root, commonDir, coneFor(effect.directories));
    // Files that were released and never taken away, git notices only once the checkout is sparse.
    if (earlier && !earlier.done) await narrow();
    else removeInBackground(context, await releaseDirectories(root, effect.directories));
    await narrow();
    return null;
  },
  // A cone that the user has since widened or changed is theirs.
  inspect: () => true,
  async revert({ effect, done }, { root, adminDir, commonDir = '', removing }) {
    if (removing || (done && !(await isNarrowed(effect, root, adminDir)))) return;
    await writeSparse(root, commonDir, effect.before);
  },
};
