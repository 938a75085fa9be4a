import type { Exit, Started } from '../../shared/reports.ts';
import { type Environment, spawnFailure } from '../../system/exec.ts';
import { type Ownership, spawnOwned } from './left-behind.ts';

export interface ForegroundOptions {
  cwd: string | undefined;
  env: Environment;
  ownership?: Ownership;
  signal: AbortSignal | undefined;
  onStart: ((started: Started) => void) | undefined;
}

/** Runs a command on this process's own input and output. */
export function startInForeground(
  command: string[],
  { cwd, env, ownership, signal, onStart }: ForegroundOptions,
): Promise<Exit> {
  const { child, release } = spawnOwned(
    command,
    { cwd, env, stdio: ['inherit', 'inherit', 'inherit'] },
    ownership,
  );
  const stop = (): boolean => child.kill();
  signal?.addEventListener('abort', stop);
  onStart?.({ kill: (name) => void child.kill(name as NodeJS.Signals) });
  return new Promise<Exit>((resolve, reject) => {
    child.on('error', (error) => reject(spawnFailure(child.spawnfile, error)));
    child.on('exit', (status, endedBy) => resolve({ status, signal: endedBy }));
  }).finally(() => {
    signal?.removeEventListener('abort', stop);
    return release();
  });
}
