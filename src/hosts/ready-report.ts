import { join } from 'node:path';
import { reviveRedis } from '../features/databases/redis/revive.ts';
import { carriesValues } from '../features/env/effects/env-file.ts';
import { Journal } from '../journal/journal.ts';
import { isReady } from '../journal/notes.ts';
import type { UpReport } from '../shared/reports.ts';
import { emptyUpReport } from '../shared/reports.ts';
import type { NearestCheckout } from '../system/git/nearest-checkout.ts';
import { readWorktreeId } from '../system/identity.ts';
import { describeWorktree } from '../worktree/describe.ts';
import { copiedIn } from '../worktree/restore-values.ts';

/** What the last `up` reported. */
export function lastReport(journal: Journal): UpReport {
  const summary = journal.note('summary');
  const worktree = describeWorktree(journal.worktree, undefined, summary, journal);
  return { ...emptyUpReport(), worktree, shared: summary?.shared ?? [], start: summary?.start ?? [] };
}

/** The last report, if the worktree is ready, has not moved, and its env files still have its values. */
export async function readyReport({ root, gitDir }: NearestCheckout): Promise<UpReport | undefined> {
  const id = readWorktreeId(join(gitDir, 'wt-env'));
  const journal = id === undefined ? undefined : Journal.find(id);
  if (!journal || !isReady(journal) || journal.worktree.root !== root) return undefined;
  const report = lastReport(journal);
  if (report.worktree?.state === 'stale') return undefined;
  const { source } = journal.worktree;
  const isIntact = journal.effectsOf('env-file').every((effect) => carriesValues(effect, root, source));
  if (!isIntact || copiedIn(journal, root).length > 0) return undefined;
  // If a Redis does not start, `up` says why.
  const troubles: unknown[] = [];
  return (await reviveRedis(journal, (notice) => troubles.push(notice))) && troubles.length === 0
    ? report
    : undefined;
}
