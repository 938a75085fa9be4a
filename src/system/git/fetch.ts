import { statSync } from 'node:fs';
import { join } from 'node:path';
import { findConfig } from './config.ts';
import { noHooks } from './hooks.ts';
import { tryGit } from './run.ts';

/** When anything was last fetched or cloned, in milliseconds since the epoch. */
export function lastFetchTime(commonDir: string): number {
  const statOf = (file: string) => statSync(join(commonDir, file), { throwIfNoEntry: false });
  const record = statOf('FETCH_HEAD') ?? statOf('refs/remotes/origin/HEAD');
  // A fetch that fails leaves FETCH_HEAD new and empty.
  return record?.size ? record.mtimeMs : 0;
}

/** Gives git's complaint, or nothing on success. It runs with no terminal, so neither git nor ssh can prompt. */
export async function fetchQuietly(
  directory: string,
  commonDir: string,
  args: string[],
  signal: AbortSignal | undefined,
): Promise<string | undefined> {
  const env = {
    GIT_TERMINAL_PROMPT: '0',
    GIT_ASKPASS: '',
    SSH_ASKPASS: '',
    SSH_ASKPASS_REQUIRE: 'never',
    GCM_INTERACTIVE: 'never',
  };
  // Each worktree has a FETCH_HEAD of its own; the common one tells `lastFetchTime`.
  const fetch = [
    `--git-dir=${commonDir}`,
    'fetch',
    '--quiet',
    '--no-tags',
    '--no-recurse-submodules',
    '--no-auto-gc',
    ...args,
  ];
  const config = await noHooks(directory);
  try {
    const { status, stderr } = await tryGit(directory, fetch, { config, env, signal, ownSession: true });
    return status === 0 ? undefined : stderr.trim();
  } catch (error) {
    if (signal?.reason?.name === 'TimeoutError') return 'it took too long';
    throw error;
  }
}

export async function listRemotes(directory: string): Promise<Map<string, string>> {
  const entries = await findConfig(directory, '^remote\\..*\\.url$');
  return new Map(entries.map(([key, url]) => [key.slice('remote.'.length, -'.url'.length), url]));
}
