import { setTimeout as sleep } from 'node:timers/promises';
import { watchWorktree } from '../../features/watch/index.ts';
import { WtEnvError } from '../../shared/errors.ts';
import type { WatchReport } from '../../shared/reports.ts';
import type { Checkout } from '../../worktree/checkout.ts';
import { openJournal } from '../../worktree/open-journal.ts';

const EVERY_MS = 1500;

/**
 * Runs `wait`, and throws as soon as a process of the worktree has reached another checkout: an app on the wrong
 * port would never answer, and one on the wrong database must not run on. `report` gets what the last look saw.
 */
export async function underWatch<T>(
  checkout: Checkout,
  report: WatchReport,
  signal: AbortSignal | undefined,
  wait: (until: AbortSignal) => Promise<T>,
): Promise<T> {
  const look = async (): Promise<void> => {
    const journal = openJournal(checkout);
    if (journal) Object.assign(report, await watchWorktree(journal, signal));
    const { findings } = report;
    if (findings.length === 0) return;
    const hint = [...new Set(findings.map((finding) => finding.hint))].join(' ');
    throw new WtEnvError(findings.map(({ message }) => message).join(' '), { hint });
  };
  const over = new AbortController();
  const waiting = wait(signal ? AbortSignal.any([signal, over.signal]) : over.signal);
  const hasEnded = waiting.then(
    () => true,
    () => true,
  );
  try {
    while (!(await Promise.race([hasEnded, sleep(EVERY_MS, false, { signal: over.signal })]))) await look();
    // Many apps connect only for their first page. A crash or a time-out may have its cause here too.
    if (!signal?.aborted) await look();
    return await waiting;
  } finally {
    over.abort();
  }
}
