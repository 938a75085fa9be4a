import { join } from 'node:path';
import { Journal } from '../../engine/journal.ts';
import type { UpReport } from '../../shared/reports.ts';
import { emptyUpReport } from '../../shared/reports.ts';
import type { NearestCheckout } from '../../system/git/nearest-checkout.ts';
import { readWorktreeId } from '../../system/identity.ts';
import { describeWorktree } from '../support/describe.ts';
import { readNote } from '../support/notes.ts';

/** What the last `up` reported, if it finished and the worktree has not moved since. It starts no program. */
export function readyReport({ root, gitDir }: NearestCheckout): UpReport | undefined {
  const id = readWorktreeId(join(gitDir, 'wt-env'));
  const journal = id === undefined ? undefined : Journal.find(id);
  const summary = journal && readNote(journal, 'ready') && readNote(journal, 'summary');
  if (!journal || !summary || journal.worktree.root !== root) return undefined;
  const worktree = describeWorktree(journal.worktree, undefined, summary, journal);
  const { shared, start } = summary;
  return { ...emptyUpReport(), worktree, shared, start };
}
