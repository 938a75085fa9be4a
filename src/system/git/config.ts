import { homedir } from 'node:os';
import { join } from 'node:path';
import { digest } from '../../shared/digest.ts';
import { withLock } from '../lock.ts';
import { askGit, git } from './run.ts';

/** Git fails, where it could wait, when two commands write the shared config or name a worktree at once. */
export function withRepositoryLock<T>(commonDir: string, work: () => T | Promise<T>): Promise<T> {
  return withLock(`git-${digest(commonDir)}`, work);
}

/** The entries whose keys match a regular expression, as `[key, value]`. */
export async function findConfig(
  directory: string,
  keys: string,
  ...flags: string[]
): Promise<[string, string][]> {
  const listing = await askGit(directory, ['config', '-z', ...flags, '--get-regexp', keys]);
  return [...(listing ?? '').matchAll(/([^\n\0]+)\n?([^\0]*)\0/g)].map(([, key = '', value = '']) => [
    key,
    value,
  ]);
}

export function setConfig(file: string, key: string, value: string): Promise<string> {
  return git('/', ['config', '--file', file, '--', key, value]);
}

/** Git drops a section with its last key. It fails for what is already gone, which is as good. */
export async function unsetConfig(file: string, key: string): Promise<void> {
  await askGit('/', ['config', '--file', file, '--unset-all', key]);
}

export async function removeBranchConfig(file: string, branch: string): Promise<void> {
  // `--remove-section` cannot match a name that holds a `]`.
  if (!branch.includes(']'))
    await askGit('/', ['config', '--file', file, '--remove-section', `branch.${branch}`]);
  else for (const key of ['remote', 'merge']) await unsetConfig(file, `branch.${branch}.${key}`);
}

/** The user's own ignore file, as the checkout at `directory` sees it. */
export async function personalExcludesFile(directory: string): Promise<string> {
  const configured = await askGit(directory, ['config', '--path', 'core.excludesFile']);
  return configured ?? join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git/ignore');
}
