import { basename, dirname, join, relative } from 'node:path';
import { VALUES_FILE } from '../../features/env/types.ts';
import type { WorktreeRecord } from '../../journal/format.ts';
import { orNothing } from '../../shared/or-nothing.ts';
import type { Absence } from '../../shared/reports.ts';
import { listIfPresent, lstatIfPresent, readBytes, realPath } from '../../system/files.ts';
import { linkedGitDir, registeredRoot } from '../../system/git/worktrees.ts';
import { listAdminDirs, readRepositoryId, readWorktreeId } from '../../system/identity.ts';
import { wasMissed } from './hold.ts';

export interface Absent {
  absent: Absence;
  /** Where its files are, for one that is `moved` or `unlinked`. */
  foundAt?: string;
}

export type Whereabouts = { present: WorktreeRecord } | Absent;

/** Judges a directory by its own files, whatever git lists. `undefined` when it is not this worktree. */
function recognise(root: string, record: WorktreeRecord): Whereabouts | undefined {
  const [pointer, gitDir] = [linkedGitDir(root), dirname(record.adminDir)];
  if (pointer === undefined || basename(pointer) !== basename(gitDir)) return undefined;
  const adminDir = join(realPath(pointer), 'wt-env');
  if (readWorktreeId(adminDir) === record.id) {
    const commonDir = dirname(dirname(dirname(adminDir)));
    return registeredRoot(pointer) === root
      ? { present: { ...record, root, adminDir, commonDir, repositoryDir: join(commonDir, 'wt-env') } }
      : { absent: 'moved', foundAt: root };
  }
  // The slug ends in a part of the id.
  const isOurs =
    readBytes(join(root, VALUES_FILE))?.includes(record.slug) ??
    (pointer === gitDir && !lstatIfPresent(gitDir));
  return isOurs ? { absent: 'unlinked', foundAt: root } : undefined;
}

/** Looks where the worktree was last seen, where it would be had it moved with its repository, and nearby. */
function search(record: WorktreeRecord, repositoryDir = record.repositoryDir): Whereabouts | undefined {
  const { root, source } = record;
  const carriedAlong = join(repositoryDir, relative(record.repositoryDir, root));
  const atOldPath = recognise(root, record) ?? orNothing(() => recognise(carriedAlong, record));
  if (atOldPath) return atOldPath;
  for (const folder of new Set([dirname(root), dirname(source), `${source}.worktrees`])) {
    for (const name of orNothing(() => listIfPresent(folder)) ?? []) {
      const found = orNothing(() => recognise(join(folder, name), record));
      if (found) return found;
    }
  }
  return undefined;
}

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

  /** Git's list is no proof that a worktree is gone: the repository may be an older copy, or have been pruned. */
  find(record: WorktreeRecord): Whereabouts {
    if (record.role === 'copy')
      return readWorktreeId(record.adminDir) === record.id ? { present: record } : { absent: 'missing' };
    const listed = this.askGit(record);
    if ('present' in listed) return listed;
    const found = search(
      record,
      this.here?.repositoryId === record.repositoryId ? this.here.repositoryDir : undefined,
    );
    if (listed.absent === 'forgotten')
      return found ?? (wasMissed(record.id) ? { absent: 'missing' } : listed);
    // While git may still have its admin directory, `git worktree repair` can link it again.
    if (!found || 'present' in found) return found ?? listed;
    return listed.absent === 'no-repository' ? listed : { ...found, absent: 'moved' };
  }

  private askGit(record: WorktreeRecord): Whereabouts {
    const { id, repositoryId } = record;
    // The recorded place comes first: a copy of the repository has its id, but not its later worktrees.
    const isAtOldPath = readRepositoryId(record.repositoryDir) === repositoryId;
    if (!isAtOldPath && this.here?.repositoryId !== repositoryId) return { absent: 'no-repository' };
    const repositoryDir = isAtOldPath ? record.repositoryDir : (this.here?.repositoryDir ?? '');
    const commonDir = dirname(repositoryDir);
    const adminDir =
      readWorktreeId(record.adminDir) === id && isAtOldPath
        ? record.adminDir
        : this.adminDirsOf(commonDir).get(id);
    if (adminDir === undefined) return { absent: isAtOldPath ? 'forgotten' : 'no-repository' };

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
