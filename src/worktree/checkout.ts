import { dirname, join, relative, resolve } from 'node:path';
import { UsageError, WtEnvError } from '../shared/errors.ts';
import { shellQuote } from '../shared/shell-quote.ts';
import { lstatIfPresent, realPath } from '../system/files.ts';
import { linkedGitDir, locateGit } from '../system/git/worktrees.ts';
import { readWorktreeId } from '../system/identity.ts';
import type { Vcs } from '../system/working-copy.ts';

/** A working directory, and where wt-env keeps its id and state for it. */
export interface Checkout {
  root: string;
  /** Where the command was typed, relative to the root. */
  directory: string;
  vcs: Vcs;
  /** A `copy` was provisioned with `--from`. `bare` has no files: `root` is the repository itself. */
  role: 'main' | 'worktree' | 'copy' | 'bare';
  /** wt-env's folder for this checkout, usually in its git directory. It holds the id and the journal's backup. */
  adminDir: string;
  /** Git's common directory. */
  commonDir: string | undefined;
  /** Holds the repository's id. For a copy, use the one in its journal, which is the main checkout's. */
  repositoryDir: string;
}

const MARKERS: [string, Vcs][] = [
  ['.hg', 'hg'],
  ['.svn', 'svn'],
  ['.wt-env', 'none'],
];

export function existingDirectory(path: string): string {
  const real = realPath(resolve(path));
  if (lstatIfPresent(real)?.isDirectory()) return real;
  throw new UsageError(`${resolve(path)} is not a directory.`, {
    hint: 'Check the path. To list the worktrees, run: wt-env ls',
  });
}

function standalone(root: string, start: string, vcs: Vcs, adminDir: string, commonDir?: string): Checkout {
  const role = readWorktreeId(adminDir) ? 'copy' : 'main';
  const directory = relative(root, start) || '.';
  return { root, directory, vcs, role, adminDir, commonDir, repositoryDir: adminDir };
}

function findOtherWorkingCopy(start: string, stopAt: string | undefined): Checkout | undefined {
  for (let root = start; root !== stopAt; root = dirname(root)) {
    const [marker, vcs] = MARKERS.find(([name]) => lstatIfPresent(join(root, name))?.isDirectory()) ?? [];
    if (marker && vcs)
      return standalone(root, start, vcs, join(root, marker, vcs === 'none' ? '' : 'wt-env'));
    if (root === '/') break;
  }
  return undefined;
}

export async function findCheckout(cwd = '.'): Promise<Checkout | undefined> {
  const start = existingDirectory(cwd);
  const git = await locateGit(start);
  const other = findOtherWorkingCopy(start, git?.root);
  if (other || !git) return other;
  const { root, gitDir, commonDir } = git;
  const main = standalone(root ?? commonDir, start, 'git', join(commonDir, 'wt-env'), commonDir);
  if (root === undefined) return { ...main, role: 'bare' };
  return gitDir === commonDir ? main : { ...main, role: 'worktree', adminDir: join(gitDir, 'wt-env') };
}

export async function openCheckout(cwd = '.'): Promise<Checkout> {
  const checkout = await findCheckout(cwd);
  if (checkout) return checkout;
  throw new WtEnvError(`${resolve(cwd)} is not in a git repository.`, {
    hint: `Change to a worktree. For a copy of another kind, run: wt-env up --from SOURCE ${shellQuote(cwd)}`,
  });
}

/** With `--from`, a directory under no version control is a working copy too. */
export async function openAnyDirectory(cwd = '.'): Promise<Checkout> {
  const start = existingDirectory(cwd);
  return (await findCheckout(start)) ?? standalone(start, start, 'none', join(start, '.wt-env'));
}

/** Another worktree of the same repository, which git has just listed or made. Unlike `openCheckout`, it does not run git. */
export function worktreeBeside(checkout: Checkout, root: string): Checkout {
  const adminDir = join(realPath(linkedGitDir(root) ?? root), 'wt-env');
  return { ...checkout, root, directory: '.', role: 'worktree', adminDir };
}
