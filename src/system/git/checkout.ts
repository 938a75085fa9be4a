import { rmSync } from 'node:fs';
import { digest } from '../../shared/digest.ts';
import { stopOwned, withOwner } from '../owned-processes.ts';
import { git, NO_HOOKS, tryGit } from './run.ts';
import { linkedGitDir } from './worktrees.ts';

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

const checkoutOwner = (root: string): string => `checkout-${digest(root)}`;

export async function checkOutFiles(root: string, signal: AbortSignal | undefined): Promise<void> {
  const reset = ['-c', 'checkout.workers=0', 'reset', '--quiet', '--hard', '--no-recurse-submodules'];
  await git(root, [...NO_HOOKS, ...reset], { signal, env: withOwner({}, checkoutOwner(root)) });
}

/** Ends the checkout of a `new` that was killed: its git may still run, or may have left its lock. */
export async function abandonCheckout(root: string): Promise<void> {
  await stopOwned(checkoutOwner(root));
  rmSync(`${linkedGitDir(root)}/index.lock`, { force: true });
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
