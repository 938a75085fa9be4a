import { WtEnvError } from '../../shared/errors.ts';
import { cleanEnvironment, type ExecOptions, type ExecResult, exec } from '../exec.ts';

/** Runs git in `directory` and leaves the status to the caller. */
export function tryGit(directory: string, args: string[], options: ExecOptions = {}): Promise<ExecResult> {
  // Without optional locks, a look at a checkout never rewrites its index under its user.
  const env = { ...cleanEnvironment(), GIT_OPTIONAL_LOCKS: '0', ...options.env };
  return exec('git', ['-C', directory, ...args], { ...options, env });
}

export function gitFailure(directory: string, args: string[], { stderr }: ExecResult): WtEnvError {
  const subcommand = args.find((arg) => /^[a-z-]+$/.test(arg) && !arg.startsWith('-'));
  return new WtEnvError(`git ${subcommand} failed in ${directory}: ${stderr.trim()}`, {
    hint: 'Mend what git reports, then run the command again.',
  });
}

export async function git(directory: string, args: string[], options?: ExecOptions): Promise<string> {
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

/** With a relative `core.hooksPath`, git would take hooks from the files that it is checking out. */
export const NO_HOOKS = ['-c', 'core.hooksPath=/dev/null'];
