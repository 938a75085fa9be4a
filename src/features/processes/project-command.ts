import { once } from 'node:events';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { WtEnvError } from '../../shared/errors.ts';
import { redact } from '../../shared/redact.ts';
import { type Environment, spawnFailure } from '../../system/exec.ts';
import { spawnOwned } from './left-behind.ts';
import { stopOwned, withOwner } from './owned-processes.ts';

export interface ProjectCommandOptions {
  cwd: string;
  env: Environment;
  /** Marks the command's processes; see `ownerMark`. */
  owner: string;
  signal?: AbortSignal | undefined;
  onLine: (line: string) => void;
  /** What to do when the command fails. */
  hint: string;
}

const KEPT_LINES = 40;
const DRAIN_MS = 200;

/** Runs an installer or a configured command with stdin closed. A string goes through `sh`. */
export async function runProjectCommand(
  command: string | string[],
  { cwd, env, owner, signal, onLine, hint }: ProjectCommandOptions,
): Promise<void> {
  signal?.throwIfAborted();
  const words = typeof command === 'string' ? ['sh', '-c', '--', command] : command;
  const { child, release } = spawnOwned(
    words,
    { cwd, env: withOwner(env, owner), stdio: ['ignore', 'pipe', 'pipe'] },
    { owner, root: cwd },
  );
  const outputs = [child.stdout, child.stderr].filter((stream) => stream !== null);
  const lastLines: string[] = [];
  for (const input of outputs) {
    createInterface({ input }).on('line', (line) => {
      if (lastLines.push(line) > KEPT_LINES) lastLines.shift();
      onLine(redact(line));
    });
  }
  const closed = new Promise((resolve) => child.on('close', resolve));
  try {
    const [status, endedBy] = await once(child, 'exit', { signal });
    // A daemon that the command started keeps the pipes open for ever.
    await Promise.race([closed, sleep(DRAIN_MS, undefined, { ref: false })]);
    if (status === 0) return;
    const shown = typeof command === 'string' ? command : command.join(' ');
    throw new WtEnvError(`\`${shown}\` ${endedBy ? `was ended by ${endedBy}` : `exited with ${status}`}.`, {
      hint,
      output: lastLines.join('\n'),
    });
  } catch (error) {
    if (signal?.aborted) await stopOwned(owner, cwd);
    throw spawnFailure(child.spawnfile, error);
  } finally {
    for (const output of outputs) output.destroy();
    await release();
  }
}
