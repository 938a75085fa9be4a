import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Options } from 'execa';
import { WtEnvError } from '../../shared/errors.ts';
import { redact } from '../../shared/redact.ts';
import { type Environment, spawnFailure } from '../../system/exec.ts';
import { watchForDaemons } from '../../system/processes/left-behind.ts';
import { withMarkFile } from '../../system/processes/mark-file.ts';
import { stopOwned, withOwner } from '../../system/processes/owned.ts';

interface ProjectCommandOptions {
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
/** How long output is read after the command has exited. A daemon that it started may hold the pipes for ever. */
const LAST_OUTPUT_MS = 200;
const OWN_SIGNAL_MS = 500;
/** The status of a shell whose command got SIGINT. */
const INTERRUPTED = 130;

/** Runs an installer or a configured command with stdin closed. A string goes through `sh`. */
export async function runProjectCommand(
  command: string | string[],
  { cwd, env, owner, signal, onLine, hint }: ProjectCommandOptions,
): Promise<void> {
  const { execa } = await import('execa');
  signal?.throwIfAborted();
  const [program = '', ...args] = typeof command === 'string' ? ['sh', '-c', '--', command] : command;
  const { markFile, recordDaemons } = watchForDaemons({ owner, root: cwd });
  const child = execa(program, args, {
    cwd,
    env: withOwner(env, owner),
    extendEnv: false,
    stdio: withMarkFile(['ignore', 'pipe', 'pipe'], markFile),
    buffer: false,
    reject: false,
    // On an interrupt `stopOwned` ends the command's whole process tree; execa would end only its root.
    cleanup: false,
  } as Options);
  const lastLines: string[] = [];
  const read = async (from: 'stdout' | 'stderr'): Promise<void> => {
    for await (const text of child.iterable({ from })) {
      // Progress bars end their lines with a bare carriage return.
      for (const line of String(text).split('\r')) {
        if (lastLines.push(line) > KEPT_LINES) lastLines.shift();
        onLine(redact(line));
      }
    }
  };
  let reading: Promise<unknown>;
  try {
    if (child.pid === undefined) throw (await child).cause;
    reading = Promise.all([read('stdout'), read('stderr')]);
    const exited = once(child, 'exit', { signal });
    await Promise.race([reading, exited.then(() => sleep(LAST_OUTPUT_MS, undefined, { ref: false }))]);
    const [status, killedBy] = await exited;
    // Ctrl-C reaches the command too, and its end may be seen before the signal to this process is.
    if (killedBy === 'SIGINT' || status === INTERRUPTED) await sleep(OWN_SIGNAL_MS, undefined, { signal });
  } catch (error) {
    if (signal?.aborted) await stopOwned(owner, cwd);
    throw spawnFailure(program, error);
  } finally {
    for (const output of [child.stdout, child.stderr]) output?.destroy();
    await recordDaemons(child.pid);
  }
  const [{ exitCode, signal: endedBy }] = await Promise.all([child, reading]);
  if (exitCode === 0) return;
  const ending = endedBy ? `was ended by ${endedBy}` : `exited with ${exitCode}`;
  throw new WtEnvError(`\`${[command].flat().join(' ')}\` ${ending}.`, {
    hint,
    output: lastLines.join('\n'),
  });
}
