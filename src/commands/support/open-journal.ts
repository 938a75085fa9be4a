import { Journal } from '../../engine/journal.ts';
import { digest } from '../../system/files.ts';
import { readRepositoryId, readWorktreeId } from '../../system/identity.ts';
import { withLock } from '../../system/lock.ts';
import type { Checkout } from './checkout.ts';
import type { CommonOptions } from './options.ts';

/** The checkout's journal, from its backup if the state directory has lost it. */
export function openJournal({ adminDir, repositoryDir, role }: Checkout): Journal | undefined {
  const id = readWorktreeId(adminDir);
  if (id === undefined) return undefined;
  const own = role === 'worktree' && readRepositoryId(repositoryDir);
  const found = own ? Journal.open(own, id) : Journal.find(id);
  return found ?? Journal.openBackup(adminDir, id);
}

/** Keeps every other command off one worktree's journal. */
export function withJournalLock<T>(
  id: string,
  { signal, onProgress }: CommonOptions,
  work: () => Promise<T>,
): Promise<T> {
  return withLock(`worktree-${id}`, work, { signal, onWait: () => onProgress?.({ kind: 'waiting' }) });
}

/** The outer lock covers the time in which the checkout has no id yet, or is losing it. */
export function withCheckoutLock<T>(
  { adminDir }: Checkout,
  options: CommonOptions,
  work: (id: string | undefined) => Promise<T>,
): Promise<T> {
  return withJournalLock(digest(adminDir), options, () => {
    const id = readWorktreeId(adminDir);
    return id === undefined ? work(id) : withJournalLock(id, options, () => work(id));
  });
}
