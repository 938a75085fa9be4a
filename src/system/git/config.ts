import { homedir } from 'node:os';
import { join } from 'node:path';
import { digest } from '../files.ts';
import { withLock } from '../lock.ts';
import { askGit, git } from './run.ts';

/** Git fails, where it could wait, when two commands write the shared config or name a worktree at once. */
export function withRepositoryLock<T>(commonDir: string, work: () => T | Promise<T>): Promise<T> {
  return withLock(`git-${digest(commonDir)}`, work);
}

export function setConfig(file: string, key: string, value: string): Promise<string> {
  return git('/', ['config', '--file', file, '--', key, value]);
}

/** `keys` are the ones to unset when `--remove-section` cannot match the name, which is so if it holds a `]`. */
export async function removeConfigSection(file: string, section: string, keys = ['path']): Promise<void> {
  const removals = section.includes(']')
    ? keys.map((key) => ['--unset-all', `${section}.${key}`])
    : [['--remove-section', section]];
  // Git fails for what is already gone, which is as good.
  for (const removal of removals) await askGit('/', ['config', '--file', file, ...removal]);
}

/** The user's own ignore file, as the checkout at `directory` sees it. */
export async function personalExcludesFile(directory: string): Promise<string> {
  const configured = await askGit(directory, ['config', '--path', 'core.excludesFile']);
  return configured ?? join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git/ignore');
}
