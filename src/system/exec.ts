import { spawn } from 'node:child_process';
import { closeSync } from 'node:fs';
import { errorCode, WtEnvError } from '../shared/errors.ts';
import { openMarkFile, withMarkFile } from './processes/mark-file.ts';
import { withoutRedirect } from './redirect-variables.ts';

export type Environment = Record<string, string | undefined>;

export interface ExecOptions {
  cwd?: string;
  /** The whole environment; `cleanEnvironment()` by default. */
  env?: Environment;
  input?: string | Buffer;
  signal?: AbortSignal | undefined;
  /** Cuts the program off from the terminal, and lets `signal` end its children too. */
  ownSession?: boolean;
  /** Lets `stopOwned` find one of macOS's own programs, whose environment does not show. */
  owner?: string | undefined;
}

export interface ExecResult {
  /** -1 when a signal ended the program. */
  status: number;
  stdout: string;
  stderr: string;
}

export class MissingProgramError extends WtEnvError {
  constructor(readonly program: string) {
    super(`${program} is not installed, or not on the PATH.`, {
      hint: `Install ${program}, then run the command again.`,
    });
  }
}

// What `git rev-parse --local-env-vars` lists. Hooks leak these, and they aim git at another checkout.
const GIT_LOCAL_VARIABLE =
  /^GIT_(ALTERNATE_OBJECT_DIRECTORIES|CONFIG|CONFIG_PARAMETERS|CONFIG_COUNT|OBJECT_DIRECTORY|DIR|WORK_TREE|IMPLICIT_WORK_TREE|GRAFT_FILE|INDEX_FILE|NO_REPLACE_OBJECTS|REPLACE_REF_BASE|PREFIX|INTERNAL_SUPER_PREFIX|SHALLOW_FILE|COMMON_DIR)$/;

export function cleanEnvironment(): Environment {
  const env = withoutRedirect(process.env);
  for (const name in env) if (GIT_LOCAL_VARIABLE.test(name)) delete env[name];
  return env;
}

export function spawnFailure(program: string, error: unknown): unknown {
  return errorCode(error) === 'ENOENT' ? new MissingProgramError(program) : error;
}

/** A negative number is a process group. Gives those that we may not signal. */
export function signalAll(pids: number[], signal: NodeJS.Signals): number[] {
  return pids.filter((pid) => {
    try {
      return !process.kill(pid, signal);
    } catch (error) {
      return errorCode(error) === 'EPERM';
    }
  });
}

/** Runs a program to its end and collects its output. A non-zero status is the caller's to judge. */
export function exec(program: string, args: string[], options: ExecOptions = {}): Promise<ExecResult> {
  const { cwd, env = cleanEnvironment(), input, signal, ownSession, owner } = options;
  return new Promise((resolve, reject) => {
    const stdin = input === undefined ? 'ignore' : 'pipe';
    const markFile = openMarkFile(owner);
    const child = spawn(program, args, {
      cwd,
      env,
      signal,
      detached: ownSession,
      stdio: withMarkFile([stdin, 'pipe', 'pipe'], markFile),
    });
    if (markFile !== undefined) closeSync(markFile);
    const stdout: Buffer[] = [];
    const stderr: Buffer[] = [];
    child.stdout?.on('data', (chunk: Buffer) => stdout.push(chunk));
    child.stderr?.on('data', (chunk: Buffer) => stderr.push(chunk));
    // A program that exits before reading its input explains itself through its status.
    child.stdin?.on('error', () => {}).end(input);
    child.on('error', (error) => {
      if (ownSession && child.pid) signalAll([-child.pid], 'SIGTERM');
      reject(spawnFailure(program, error));
    });
    child.on('close', (status) =>
      resolve({
        status: status ?? -1,
        stdout: Buffer.concat(stdout).toString(),
        stderr: Buffer.concat(stderr).toString(),
      }),
    );
  });
}
