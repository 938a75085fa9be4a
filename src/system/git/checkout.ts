import { rmSync, symlinkSync } from 'node:fs';
import { join, relative } from 'node:path';
import { digest } from '../../shared/digest.ts';
import { lstatIfPresent } from '../files.ts';
import { stopOwned, withOwner } from '../processes/owned.ts';
import { type GitOptions, git } from './run.ts';
import { linkedGitDir } from './worktrees.ts';

/** Registers the worktree and checks nothing out. The caller holds the repository's lock. */
export async function addEmptyWorktree(
  directory: string,
  path: string,
  branch: string,
  options: GitOptions,
): Promise<void> {
  await git(directory, ['worktree', 'add', '--quiet', '--no-checkout', '--', path, branch], options);
}

/** git-crypt looks for its keys in each worktree's own git directory. A link leaves no key behind when the source is locked. */
export function linkCryptKeys(sourceGitDir: string, gitDir: string): void {
  const [keys, link] = [join(sourceGitDir, 'git-crypt'), join(gitDir, 'git-crypt')];
  if (lstatIfPresent(keys) && !lstatIfPresent(link)) symlinkSync(relative(gitDir, keys), link);
}

const checkoutOwner = (root: string): string => `checkout-${digest(root)}`;

export async function checkOutFiles(root: string, options: GitOptions): Promise<void> {
  // For fewer files, starting the workers costs as much time as they save.
  const parallel = ['-c', 'checkout.workers=0', '-c', 'checkout.thresholdForParallelism=2000'];
  const reset = [...parallel, 'reset', '--quiet', '--hard', '--no-recurse-submodules'];
  await git(root, reset, { ...options, env: withOwner({}, checkoutOwner(root)) });
}

/** Ends the checkout of a `new` that was killed: its git may still run, or may have left its lock. */
export async function abandonCheckout(root: string): Promise<void> {
  await stopOwned(checkoutOwner(root));
  rmSync(`${linkedGitDir(root)}/index.lock`, { force: true });
}
