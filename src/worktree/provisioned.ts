import type { Journal } from '../journal/journal.ts';
import { WtEnvError } from '../shared/errors.ts';
import type { Checkout } from './checkout.ts';
import { openJournal } from './open-journal.ts';
import { findSource } from './source.ts';

/** The worktree's journal; `undefined` in the main checkout. It throws if `up` has not recorded any values yet. */
export async function openProvisioned(checkout: Checkout): Promise<Journal | undefined> {
  if (checkout.role === 'main' || checkout.role === 'bare') return undefined;
  const journal = openJournal(checkout);
  if (journal?.note('values')) return journal;
  // In a bare repository, the main checkout is a worktree too.
  if (!journal && (await findSource(checkout)).root === checkout.root) return undefined;
  throw new WtEnvError(
    `${checkout.root} is not provisioned yet, so it would use the main checkout's ports and data.`,
    { hint: 'Run: wt-env up' },
  );
}
