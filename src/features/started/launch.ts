import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { finished } from 'node:stream/promises';
import { cleanEnvironment } from '../../system/exec.ts';
import { packagedPath } from '../../system/packaged-file.ts';
import { OWNER_VARIABLE, ownerMark } from '../../system/processes/owned.ts';
import type { KeeperJob } from './keeper.ts';
import { readRecord, startOwner, writeRecord } from './record.ts';

/** Starts the keeper in a session of its own, so that closing the terminal does not end the app. */
export async function launchKeeper(job: KeeperJob): Promise<void> {
  // With the mark in its environment, it would spare its own children when it stops the rest.
  const env = { ...cleanEnvironment(), [OWNER_VARIABLE]: undefined };
  const args = [packagedPath('dist/keeper-background.js'), ownerMark(startOwner(job.id))];
  const keeper = spawn(process.execPath, args, {
    cwd: '/',
    env,
    detached: true,
    stdio: ['pipe', 'ignore', 'ignore'],
  });
  keeper.unref();
  await once(keeper, 'spawn');
  writeRecord(job.id, { ...readRecord(job.id), keeper: keeper.pid });
  // The job holds passwords, so it is neither an argument nor a file. A keeper that gets none ends at once.
  await finished(keeper.stdin.end(JSON.stringify(job)), { readable: false });
}
