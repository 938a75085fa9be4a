import { dirname, join } from 'node:path';
import type { Absence } from '../shared/reports.ts';
import { lstatIfPresent } from '../system/files.ts';
import { linkedGitDir, registeredRoot } from '../system/git/worktrees.ts';
import { listAdminDirs, readRepositoryId, readWorktreeId } from '../system/identity.ts';
import type { WorktreeRecord } from './journal-format.ts';

export type Whereabouts = { present: WorktreeRecord } | { absent: Absence };

/** Finds worktrees by the ids in git's own admin directories. A failure to read them throws. */
export class Locator {
  private readonly scans = new Map<string, Map<string, string>>();

  /** `here` is the repository that the command runs in, which may have moved since its journals were written. */
  constructor(private readonly here?: { repositoryId: string; repositoryDir: string }) {}

  private adminDirsOf(commonDir: string): Map<string, string> {
    const scan =
      this.scans.get(commonDir) ??
      new Map(listAdminDirs(commonDir).map((adminDir) => [readWorktreeId(adminDir) ?? '', adminDir]));
    this.scans.set(commonDir, scan);
    return scan;
  }

  /** Whether git still has an admin directory with this id. */
  knows(commonDir: string, id: string): boolean {
    return this.adminDirsOf(commonDir).has(id);
  }

  find(record: WorktreeRecord): Whereabouts {
    const { id, repositoryId } = record;
    if (record.role === 'copy')
      return readWorktreeId(record.adminDir) === id ? { present: record } : { absent: 'missing' };
    // The recorded place comes first: a copy of the repository has its id, but not its later worktrees.
    const isAtHome = readRepositoryId(record.repositoryDir) === repositoryId;
    if (!isAtHome && this.here?.repositoryId !== repositoryId) return { absent: 'no-repository' };
    const repositoryDir = isAtHome ? record.repositoryDir : (this.here?.repositoryDir ?? '');
    const commonDir = dirname(repositoryDir);
    const adminDir =
      readWorktreeId(record.adminDir) === id && isAtHome
        ? record.adminDir
        : this.adminDirsOf(commonDir).get(id);
    if (adminDir === undefined) return { absent: isAtHome ? 'forgotten' : 'no-repository' };

    const gitDir = dirname(adminDir);
    const root = registeredRoot(gitDir);
    const pointer = linkedGitDir(root);
    if (pointer && readWorktreeId(join(pointer, 'wt-env')) === id)
      return { present: { ...record, root, adminDir, repositoryDir, commonDir } };
    // A pointer to nowhere means that the repository has moved, and the worktree awaits `git worktree repair`.
    if (pointer && !lstatIfPresent(pointer)) return { absent: 'no-repository' };
    return { absent: lstatIfPresent(join(gitDir, 'locked')) ? 'locked' : 'missing' };
  }
}
