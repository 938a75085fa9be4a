import { dirname, join } from 'node:path';
import { lstatIfPresent } from '../files.ts';
import { git, splitNul, tryGit } from './run.ts';

/** Set for git hooks that wt-env runs itself, so that its own hook knows there is nothing to do. */
export const IN_NEW_VARIABLE = 'WT_ENV_CREATING';

export interface Branching {
  branch: string;
  /** Absent for a branch that exists. */
  start?: string;
  track?: boolean;
}

/** Registers the worktree and checks nothing out. The caller holds the repository's lock. */
export async function addEmptyWorktree(
  directory: string,
  path: string,
  { branch, start, track }: Branching,
): Promise<void> {
  const naming =
    start === undefined
      ? ['--', path, branch]
      : [track ? '--track' : '--no-track', '-b', branch, '--', path, start];
  await git(directory, ['worktree', 'add', '--quiet', '--no-checkout', ...naming]);
}

export async function checkOutFiles(root: string, signal: AbortSignal | undefined): Promise<void> {
  await git(root, ['-c', 'checkout.workers=0', 'reset', '--quiet', '--hard', '--no-recurse-submodules'], {
    signal,
  });
}

/** What `git worktree add` would have run. Gives the hook's complaint when it fails. */
export async function runPostCheckout(root: string, commit: string): Promise<string | undefined> {
  const args = [
    'hook',
    'run',
    '--ignore-missing',
    'post-checkout',
    '--',
    '0'.repeat(commit.length),
    commit,
    '1',
  ];
  const { status, stderr } = await tryGit(root, args, { env: { [IN_NEW_VARIABLE]: '1' } });
  return status === 0 ? undefined : stderr.trim();
}

/** For a worktree whose directory is already gone. The caller holds the repository's lock. */
export async function unregisterWorktree(commonDir: string, path: string): Promise<void> {
  await git(commonDir, ['worktree', 'remove', '--force', '--force', '--', path]);
}

export interface WorkingState {
  /** Modified, staged or untracked. */
  unsaved: string[];
  /** What git does not look at. A wholly ignored directory is one entry, `name/`. */
  ignored: string[];
}

/** Tracked files whose edits `git status` hides, because of `--assume-unchanged` or `--skip-worktree`. */
async function listUnwatched(root: string): Promise<string[]> {
  const entries = splitNul(await git(root, ['ls-files', '-z', '-v']));
  const paths = entries.filter((entry) => /^[a-zS]/.test(entry)).map((entry) => entry.slice(2));
  // A sparse checkout marks every file that it leaves out.
  const present = new Set(
    [...new Set(paths.map(dirname))].filter((directory) => lstatIfPresent(join(root, directory))),
  );
  return paths.filter((path) => present.has(dirname(path)));
}

export async function readWorkingState(root: string): Promise<WorkingState> {
  const flags = [
    '--porcelain',
    '-z',
    '--no-renames',
    '--untracked-files=normal',
    '--ignored=matching',
    '--ignore-submodules=none',
  ];
  const [status, unwatched] = await Promise.all([git(root, ['status', ...flags]), listUnwatched(root)]);
  const entries = splitNul(status);
  const pathsOf = (ignored: boolean): string[] =>
    entries.filter((entry) => entry.startsWith('!!') === ignored).map((entry) => entry.slice(3));
  return { unsaved: pathsOf(false), ignored: [...pathsOf(true), ...unwatched] };
}
