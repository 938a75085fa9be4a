import { spawn } from 'node:child_process';
import type { Exit, Started } from '../../shared/reports.ts';
import { type Environment, spawnFailure } from '../../system/exec.ts';
import { type Ownership, watchForDaemons } from '../../system/processes/left-behind.ts';
import { withMarkFile } from '../../system/processes/mark-file.ts';

interface ForegroundOptions {
  cwd: string | undefined;
  env: Environment;
  ownership?: Ownership;
  signal: AbortSignal | undefined;
  onStart: ((started: Started) => void) | undefined;
}

/** Runs a command on this process's own input and output. */
export function startInForeground(
  [program = '', ...args]: string[],
  { cwd, env, ownership, signal, onStart }: ForegroundOptions,
): Promise<Exit> {
  const { markFile, recordDaemons } = watchForDaemons(ownership);
  const stdio = withMarkFile(['inherit', 'inherit', 'inherit'], markFile);
  const child = spawn(program, args, { cwd, env, stdio });
  const stop = (): boolean => child.kill();
  signal?.addEventListener('abort', stop);
  onStart?.({ kill: (name) => void child.kill(name as NodeJS.Signals) });
  return new Promise<Exit>((resolve, reject) => {
    child.on('error', (error) => reject(spawnFailure(program, error)));
    child.on('exit', (status, endedBy) => resolve({ status, signal: endedBy }));
  }).finally(() => {
    signal?.removeEventListener('abort', stop);
    return recordDaemons(child.pid);
  });
}
