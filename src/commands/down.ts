import { resolve } from 'node:path';
import { completed, type DownReport, emptyOutcome } from '../shared/reports.ts';
import { lstatIfPresent, realPath } from '../system/files.ts';
import { openCheckout } from '../worktree/checkout.ts';
import { withCheckoutLock } from '../worktree/open-journal.ts';
import type { DownOptions } from '../worktree/options.ts';
import { reclaimVanished } from '../worktree/reclaim/vanished.ts';
import { downLocked } from '../worktree/remove/take-down.ts';

/** Undoes `up`, from the journal alone, and leaves the worktree. Throws `IncompleteError` when something stays. */
export async function down(options: DownOptions = {}): Promise<DownReport> {
  const path = resolve(options.cwd ?? '.');
  if (!lstatIfPresent(path)) return completed(await reclaimVanished(realPath(path), options));
  const checkout = await openCheckout(path);
  if (checkout.role === 'main' || checkout.role === 'bare')
    return { ...emptyOutcome(options.dryRun), path: null };
  return completed(await withCheckoutLock(checkout, options, () => downLocked(checkout, options, false)));
}
