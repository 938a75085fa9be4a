import { resolve } from 'node:path';
import { forgetWorktree } from '../journal/teardown.ts';
import { completed, type DownReport } from '../shared/reports.ts';
import { lstatIfPresent, realPath } from '../system/files.ts';
import { type Checkout, openCheckout } from '../worktree/checkout.ts';
import { openJournal, withCheckoutLock } from '../worktree/open-journal.ts';
import type { CommonOptions } from '../worktree/options.ts';
import { reclaimVanished } from '../worktree/reclaim/vanished.ts';
import { takeDown } from '../worktree/remove/take-down.ts';
import { findSource } from '../worktree/source.ts';
import { isTrusted } from '../worktree/trust.ts';

export interface DownOptions extends CommonOptions {
  dryRun?: boolean | undefined;
  /** Gives up, and names, what cannot be taken back, such as a database whose server is gone. */
  force?: boolean | undefined;
  /** Set when no person asked, as in a hook: teardown commands then run only on a trusted commit. */
  unattended?: boolean | undefined;
}

const nothingToDo = (dryRun = false): DownReport => ({
  version: 1,
  dryRun,
  path: null,
  changes: [],
  warnings: [],
  failures: [],
});

/** The caller holds the checkout's lock. @internal */
export async function downLocked(
  checkout: Checkout,
  options: DownOptions,
  removing: boolean,
): Promise<DownReport> {
  const { root, adminDir, commonDir } = checkout;
  const journal = openJournal(checkout);
  if (journal === undefined) {
    if (!options.dryRun) forgetWorktree(adminDir);
    return nothingToDo(options.dryRun);
  }
  const record = { ...journal.worktree, root, adminDir, commonDir };
  journal.beginTeardown();
  if (!options.dryRun) journal.locate(record);
  const mayRunCommands = async (): Promise<boolean> =>
    !options.unattended ||
    isTrusted(checkout, await findSource(checkout, undefined, record), record.repositoryId);
  return {
    ...(await takeDown(options.dryRun ? journal.seenAt(record) : journal, {
      ...options,
      present: true,
      removing,
      mayRunCommands,
    })),
    path: root,
  };
}

/** Undoes `up`, from the journal alone, and leaves the worktree. Throws `IncompleteError` when something stays. */
export async function down(options: DownOptions = {}): Promise<DownReport> {
  const path = resolve(options.cwd ?? '.');
  if (!lstatIfPresent(path)) return completed(await reclaimVanished(realPath(path), options));
  const checkout = await openCheckout(path);
  if (checkout.role === 'main' || checkout.role === 'bare') return nothingToDo(options.dryRun);
  return completed(await withCheckoutLock(checkout, options, () => downLocked(checkout, options, false)));
}
