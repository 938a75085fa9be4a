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

export async function removeBranchSettings(file: string, branch: string): Promise<void> {
  const section = `branch.${branch}`;
  // `--remove-section` matches nothing when the name holds a `]`. Git fails for what is already gone, which is as good.
  const removals = branch.includes(']')
    ? ['remote', 'merge'].map((key) => ['--unset-all', `${section}.${key}`])
    : [['--remove-section', section]];
  for (const removal of removals) await askGit('/', ['config', '--file', file, ...removal]);
}

/** The user's own ignore file, as the checkout at `directory` sees it. */
export async function personalExcludesFile(directory: string): Promise<string> {
  const configured = await askGit(directory, ['config', '--path', 'core.excludesFile']);
  return configured ?? join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git/ignore');
}
