import { setTimeout as sleep } from 'node:timers/promises';
import { AGAIN, WtEnvError } from '../../shared/errors.ts';
import { cleanEnvironment, type Environment, type ExecOptions, type ExecResult, exec } from '../exec.ts';

export interface GitOptions extends ExecOptions {
  /** Settings for this call alone. */
  config?: Record<string, string>;
}

const LOCK_WAIT_MS = 10_000;
const CONFIG_LOCKED = /could not lock config file (.*): File exists/;
const SETTINGS = {
  // A file system monitor may be a script in the checkout, and so a branch's own code.
  'core.fsmonitor': 'false',
  'core.packedRefsTimeout': String(LOCK_WAIT_MS),
};

/** Unlike `-c`, these variables take a key that holds a `=`. */
function configVariables(config: Record<string, string>): Environment {
  const entries = Object.entries(config);
  return Object.fromEntries([
    ['GIT_CONFIG_COUNT', String(entries.length)],
    ...entries.flatMap(([key, value], index) => [
      [`GIT_CONFIG_KEY_${index}`, key],
      [`GIT_CONFIG_VALUE_${index}`, value],
    ]),
  ]);
}

/** Runs git in `directory` and leaves the status to the caller. Git does not wait for a locked config, so we do. */
export async function tryGit(
  directory: string,
  args: string[],
  options: GitOptions = {},
): Promise<ExecResult> {
  const env = {
    ...cleanEnvironment(),
    ...configVariables({ ...SETTINGS, ...options.config }),
    // Without optional locks, a look at a checkout never rewrites its index under its user.
    GIT_OPTIONAL_LOCKS: '0',
    // Some of git's messages are matched.
    LANGUAGE: 'en',
    ...options.env,
  };
  const deadline = Date.now() + LOCK_WAIT_MS;
  for (;;) {
    const result = await exec('git', ['-C', directory, ...args], { ...options, env });
    if (!CONFIG_LOCKED.test(result.stderr) || Date.now() > deadline) return result;
    await sleep(100, undefined, { signal: options.signal });
  }
}

export function gitFailure(directory: string, args: string[], { stderr }: ExecResult): WtEnvError {
  const subcommand = args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith('-'));
  const locked = stderr.match(CONFIG_LOCKED)?.[1];
  return new WtEnvError(`git ${subcommand} failed in ${directory}: ${stderr.trim()}`, {
    hint: locked
      ? `If no git command is running, delete ${locked}.lock, ${AGAIN}`
      : `Fix what git reports, ${AGAIN}`,
  });
}

export async function git(directory: string, args: string[], options?: GitOptions): Promise<string> {
  const result = await tryGit(directory, args, options);
  if (result.status !== 0) throw gitFailure(directory, args, result);
  return result.stdout;
}

/** The one-line answer to a question, or `undefined` when git says no. */
export async function askGit(directory: string, args: string[]): Promise<string | undefined> {
  const { status, stdout } = await tryGit(directory, args);
  return status === 0 ? stdout.replace(/\n$/, '') : undefined;
}

export const splitNul = (text: string): string[] => text.split('\0').slice(0, -1);

export const joinNul = (items: string[]): string => items.map((item) => `${item}\0`).join('');

/** A gitignore or sparse-checkout pattern for exactly this root-relative path. */
export function literalPattern(path: string): string {
  // A pattern file has no way to write a line break.
  return `/${path.replace(/[\\*?[]| $/g, '\\$&').replace(/[\r\n]/g, '?')}`;
}
