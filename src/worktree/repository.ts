import type { Checkout } from './checkout.ts';
import { readRepositoryId } from './identity.ts';
import { openJournal } from './open-journal.ts';

export interface Repository {
  /** Absent until the first `up`. */
  repositoryId: string | undefined;
  repositoryDir: string;
  commonDir: string | undefined;
}

/** The repository whose worktrees a checkout is among. A copy is among its source's. */
export function repositoryOf(checkout: Checkout): Repository {
  const { repositoryDir, commonDir } = checkout;
  const record = checkout.role === 'copy' ? openJournal(checkout)?.worktree : undefined;
  if (record)
    return { repositoryId: record.repositoryId, repositoryDir: record.repositoryDir, commonDir: undefined };
  return { repositoryId: readRepositoryId(repositoryDir), repositoryDir, commonDir };
}
