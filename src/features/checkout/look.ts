import { dirname } from 'node:path';
import { readSparse, type SparseState } from '../../system/git/sparse.ts';
import { initialisedSubmodules, type Submodule } from '../../system/git/submodules.ts';
import type { Round } from '../feature.ts';

export interface CheckoutFacts {
  /** The sparse checkout that the worktree had before ours. */
  sparseBefore: SparseState | null;
  /** Those that the main checkout has initialised. */
  submodules: Submodule[];
}

export async function lookAtCheckout({ worktree, journal, config, request }: Round): Promise<CheckoutFacts> {
  const { root, source, adminDir, commonDir } = worktree;
  const asksGit = commonDir && config.sparse.length > 0 && !request.isNew && !journal.entries.has('sparse');
  return {
    sparseBefore: asksGit ? await readSparse(root, dirname(adminDir)) : null,
    submodules: commonDir ? await initialisedSubmodules(root, source) : [],
  };
}
