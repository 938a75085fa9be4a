import type { WorktreeRecord } from '../journal/format.ts';
import type { Journal } from '../journal/journal.ts';
import { digest } from '../shared/digest.ts';
import { ensureRepositoryId, readRepositoryId, readWorktreeId, writeWorktreeId } from '../system/identity.ts';
import { sweepScratch } from '../system/scratch.ts';
import type { Checkout } from './checkout.ts';
import { nameOf } from './describe.ts';
import { slugFor } from './names.ts';
import type { Source } from './source.ts';

/** The worktree's ids, names and paths, for its journal. The repository has no id before its first `up`. */
export function recordFor(
  checkout: Checkout,
  source: Source,
  known: WorktreeRecord | undefined,
  id: string,
  givenName: string | undefined,
): WorktreeRecord {
  const { root, adminDir, commonDir } = checkout;
  const name = known?.name ?? givenName ?? nameOf(root, source.root);
  // A source under no version control has nowhere to keep an id.
  const repositoryId =
    known?.repositoryId ??
    (source.vcs === 'none' ? digest(source.root).slice(0, 12) : readRepositoryId(source.repositoryDir));
  return {
    id,
    name,
    root,
    adminDir,
    commonDir,
    source: source.root,
    sourceIsStated: source.isStated,
    repositoryDir: source.repositoryDir,
    repositoryId: repositoryId ?? '',
    slug: known?.slug ?? slugFor(name, id),
    role: checkout.role === 'worktree' ? 'worktree' : 'copy',
  };
}

/** Gives the repository and the worktree their ids, and starts the journal or notes where the worktree is now. */
export async function register(journal: Journal, record: WorktreeRecord): Promise<void> {
  const { id, adminDir, repositoryDir } = record;
  record.repositoryId ||= await ensureRepositoryId(repositoryDir);
  if (readWorktreeId(adminDir) !== id) writeWorktreeId(adminDir, id);
  // A killed run may have left a copy of an env file there.
  else if (!journal.note('ready')) sweepScratch();
  journal.locate(record);
}
