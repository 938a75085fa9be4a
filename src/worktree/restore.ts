import { dirname } from 'node:path';
import { allocationOf } from '../features/ports/allocation.ts';
import { claimAgain } from '../features/ports/effects/ports.ts';
import { Journal, journalLock, listJournalIds, listRepositoryIds } from '../journal/journal.ts';
import { hasRegistry, updateClaims } from '../journal/registry.ts';
import { orNothing } from '../shared/or-nothing.ts';
import { listAdminDirs, readRepositoryId, readWorktreeId } from '../system/identity.ts';
import { withLockIfFree } from '../system/lock.ts';

/** An unreadable journal must not block other worktrees. Its own worktree's commands and `gc` report it. */
const readable = (open: () => Journal | undefined): Journal[] => [orNothing(open) ?? []].flat();

export const everyJournal = (): Journal[] =>
  listRepositoryIds().flatMap((repositoryId) =>
    listJournalIds(repositoryId).flatMap((id) => readable(() => Journal.open(repositoryId, id))),
  );

/**
 * Rebuilds a lost registry from the journals, and one repository's lost journals from its worktrees' backups.
 * Otherwise the ports of every stopped worktree would be handed out a second time.
 */
export async function restoreLostState(repositoryDir?: string): Promise<void> {
  const repositoryId = repositoryDir && readRepositoryId(repositoryDir);
  const lacksJournals = repositoryDir && repositoryId && !listRepositoryIds().includes(repositoryId);
  const backups = (lacksJournals ? listAdminDirs(dirname(repositoryDir)) : []).flatMap((adminDir) =>
    readable(() => Journal.openBackup(adminDir, readWorktreeId(adminDir) ?? '')),
  );
  const journals = hasRegistry() ? backups : [...everyJournal(), ...backups];
  if (journals.length === 0) return;
  // The claims come first: once the journals are back, no other command looks for them.
  await updateClaims((claims) => {
    for (const journal of journals) {
      const allocation = allocationOf(journal);
      if (allocation) claimAgain(claims, allocation, journal.worktree);
    }
  });
  for (const backup of backups) {
    const { id, repositoryId: owner } = backup.worktree;
    await withLockIfFree(journalLock(id), () => {
      if (!listJournalIds(owner).includes(id)) backup.locate(backup.worktree);
    });
  }
}
