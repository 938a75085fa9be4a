import { basename, resolve } from 'node:path';
import { Journal } from '../../journal/journal.ts';
import { UsageError } from '../../shared/errors.ts';
import { orNothing } from '../../shared/or-nothing.ts';
import { realPath } from '../../system/files.ts';
import { type GitWorktree, linkedGitDir } from '../../system/git/worktrees.ts';
import { readRepositoryId, readWorktreeId } from '../../system/identity.ts';
import { nameOf } from '../describe.ts';

/** The worktree that a path, a name or a branch stands for. */
export function findTarget(
  wanted: string,
  cwd: string,
  worktrees: GitWorktree[],
  main: string | undefined,
  repositoryDir: string,
): GitWorktree | undefined {
  const recordedName = ({ path }: GitWorktree): string | undefined => {
    const id = orNothing(() => readWorktreeId(`${linkedGitDir(path)}/wt-env`));
    return id && Journal.lastSeen(readRepositoryId(repositoryDir) ?? '', id)?.name;
  };
  const path = realPath(resolve(cwd, wanted));
  const readings: ((worktree: GitWorktree) => boolean)[] = [
    (worktree) => worktree.path === path,
    (worktree) => nameOf(worktree.path, main) === wanted || worktree.branch === wanted,
    (worktree) => recordedName(worktree) === wanted,
    (worktree) => basename(worktree.path) === wanted,
  ];
  for (const reading of readings) {
    const matches = worktrees.filter(reading);
    if (matches.length > 1) {
      throw new UsageError(`${wanted} could be ${matches.map((match) => match.path).join(' or ')}.`, {
        hint: 'Name it by its path.',
      });
    }
    if (matches[0]) return matches[0];
  }
  return undefined;
}
