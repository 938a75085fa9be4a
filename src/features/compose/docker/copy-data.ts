import { spawn } from 'node:child_process';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { setTimeout as sleep } from 'node:timers/promises';
import type Docker from 'dockerode';
import { WtEnvError } from '../../../shared/errors.ts';
import { unlessGone } from '../../../system/docker/client.ts';
import { clientProgram } from '../../../system/docker/endpoint.ts';
import { cleanEnvironment, exec, spawnFailure } from '../../../system/exec.ts';
import { withOwner } from '../../../system/processes/owned.ts';
import type { ContainerScripts } from '../../databases/drivers/driver.ts';

export interface Login {
  user?: string | undefined;
  password?: string | undefined;
  port: number;
}

export interface LiveCopy {
  from: Docker.Container;
  to: Docker.Container;
  scripts: ContainerScripts;
  login: Login;
  owner: string;
  signal: AbortSignal | undefined;
}

const START_MS = 120_000;
const HINT = 'Fix what the database reports, then run: wt-env up';

/** `docker exec` takes the values from its own environment, so no password stands on a command line. */
function execArguments({ id }: Docker.Container, script: string): string[] {
  return ['exec', '-i', '-e', 'WT_USER', '-e', 'WT_PASSWORD', '-e', 'WT_PORT', id, 'sh', '-c', script];
}

function optionsFor({ login, owner, signal }: Omit<LiveCopy, 'from'>) {
  const values = {
    WT_USER: login.user ?? '',
    WT_PASSWORD: login.password ?? '',
    WT_PORT: String(login.port),
  };
  return { env: withOwner({ ...cleanEnvironment(), ...values }, owner), signal };
}

export async function waitUntilReady(copy: Omit<LiveCopy, 'from'>): Promise<void> {
  const { to, scripts, signal } = copy;
  for (const deadline = Date.now() + START_MS; ; await sleep(100, undefined, { signal })) {
    const { status, stderr } = await exec(
      clientProgram(),
      execArguments(to, scripts.ready),
      optionsFor(copy),
    );
    if (status === 0) return;
    const { State, Name } = await to.inspect();
    if (State.Running && status !== 127 && Date.now() < deadline) continue;
    const logs = await exec(clientProgram(), ['logs', '--tail', '15', to.id]);
    throw new WtEnvError(`The database in ${Name.slice(1)} did not come up: ${stderr.trim()}`, {
      hint: HINT,
      output: logs.stdout + logs.stderr,
    });
  }
}

/** Streams a dump of a running database into another container. */
export async function copyLive(copy: LiveCopy): Promise<void> {
  await waitUntilReady(copy);
  const start = (container: Docker.Container, script: string, task: string) => {
    const child = spawn(clientProgram(), execArguments(container, script), optionsFor(copy));
    const status = new Promise((resolve, reject) =>
      child.on('close', resolve).on('error', (error) => reject(spawnFailure(clientProgram(), error))),
    );
    const ended = Promise.all([status, text(child.stderr)]).then(([code, errors]) => {
      if (code !== 0)
        throw new WtEnvError(`Could not ${task}.`, {
          hint: HINT,
          output: errors.split('\n').slice(-15).join('\n'),
        });
    });
    return { child, ended };
  };
  const dump = start(copy.from, copy.scripts.dump, "dump the main checkout's database service");
  const load = start(copy.to, copy.scripts.load, "load the dump into the worktree's database service");
  dump.child.stdin.end();
  load.child.stdout.resume();
  // When either side fails, its own message says more than the broken pipe does.
  const outcomes = await Promise.allSettled([
    load.ended,
    dump.ended,
    pipeline(dump.child.stdout, load.child.stdin),
  ]);
  const failure = outcomes.find((outcome) => outcome.status === 'rejected');
  if (failure) throw failure.reason;
}

/** Copies directories between containers that are not running. */
export async function copyAtRest(
  from: Docker.Container,
  to: Docker.Container,
  directories: string[],
): Promise<void> {
  for (const path of directories) {
    const archive = await unlessGone(from.getArchive({ path }));
    if (archive) await to.putArchive(archive, { path: dirname(path) });
  }
}
