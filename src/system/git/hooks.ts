import { cleanEnvironment, exec } from '../exec.ts';
import { findConfig } from './config.ts';

/** Set for git hooks that wt-env runs itself, so that its own hook knows there is nothing to do. */
export const IN_NEW_VARIABLE = 'WT_ENV_CREATING';

/** With a relative `core.hooksPath`, git would take hooks from the files that it is checking out. */
export const NO_HOOK_FILES = { 'core.hooksPath': '/dev/null' };

/**
 * Settings under which git runs no hook at all. Since git 2.54 its config can define hooks too, and their
 * commands run in the checkout, where they may call a branch's scripts. Each must be turned off by name.
 */
export async function noHooks(directory: string): Promise<Record<string, string>> {
  const keys = await findConfig(directory, '^hook\\..*\\.event$');
  const switches = keys.map(([key]) => [key.replace(/event$/, 'enabled'), 'false']);
  return { ...NO_HOOK_FILES, ...Object.fromEntries(switches) };
}

/** What `git worktree add` would have run, with the user's own settings. Gives the hook's complaint when it fails. */
export async function runPostCheckout(root: string, commit: string): Promise<string | undefined> {
  const noCommit = '0'.repeat(commit.length);
  const hook = ['hook', 'run', '--ignore-missing', 'post-checkout', '--', noCommit, commit, '1'];
  const env = { ...cleanEnvironment(), [IN_NEW_VARIABLE]: '1' };
  const { status, stderr } = await exec('git', ['-C', root, ...hook], { env });
  return status === 0 ? undefined : stderr.trim();
}
