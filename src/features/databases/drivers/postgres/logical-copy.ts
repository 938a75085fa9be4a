import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from 'pg';
import { AGAIN, WtEnvError } from '../../../../shared/errors.ts';
import { type Copy, LOCK_WAIT_SECONDS, stagingName } from '../driver.ts';
import { serverName } from '../failures.ts';
import { findClientPrograms } from './client-programs.ts';
import type { Properties } from './properties.ts';

// Uncompressed and in one transaction, this takes half the time of the plain pipe. Parallel jobs and binary
// COPY gained only a tenth more, and need the dump on disk. `sh` has no pipefail, so pg_dump's status is printed.
const DUMP = `exec 3>&1
{ pg_dump --no-password --format=custom --compress=0 --no-subscriptions \
--lock-wait-timeout=${LOCK_WAIT_SECONDS * 1000} || echo $? >&3; }`;
const RESTORE = 'pg_restore --no-password --single-transaction --dbname "$@"';

/** From this version on, `pg_restore` starts by setting a timeout that older servers do not know. */
const SETS_TRANSACTION_TIMEOUT = 17;
const RESTORE_WITHOUT_TIMEOUT = `{ shift; pg_restore --single-transaction --file=- "$@" || echo $? >&3; } |
LC_ALL=C sed '1,/^SET row_security/{/^SET transaction_timeout/d;}' |
psql --no-password --no-psqlrc --quiet --set=ON_ERROR_STOP=1 --dbname "$1" >/dev/null`;

/** Only a superuser can give objects to any role. For other roles these are tried in order, each leaving out more. */
const RESTORE_OPTIONS = [
  { flags: [] },
  { flags: ['--no-owner'], omits: 'ownership by other roles' },
  {
    flags: ['--no-owner', '--no-acl', '--no-comments'],
    omits: 'ownership by other roles, grants and comments',
  },
];

const PROGRESS_EVERY_MS = 1000;

async function reportProgress(copy: Copy, client: Client, signal: AbortSignal): Promise<void> {
  const sizes = 'select pg_database_size($1)::float8 as done, pg_database_size($2)::float8 as total';
  for (;;) {
    await sleep(PROGRESS_EVERY_MS, undefined, { signal });
    const [{ done, total }] = (await client.query(sizes, [stagingName(copy), copy.source.name])).rows;
    copy.advance(Math.min(done, total), total);
  }
}

function copyFailure({ source }: Copy, output: string, { isSuperuser }: Properties): WtEnvError {
  const cause = /LOCK TABLE/.test(output) && /timeout/.test(output) ? 'lock' : isSuperuser ? 'other' : 'role';
  const fixes = {
    lock: `End the transaction that has locked a table of ${source.name}`,
    role: 'Use a role that may read every table and create the extensions, or stop what is connected to the source',
    other: 'Check that the server is running, and fix what the output names',
  };
  return new WtEnvError(`Copying ${source.name} on ${serverName(source)} failed: ${output.split('\n')[0]}`, {
    hint: `${fixes[cause]}, ${AGAIN}`,
    output,
  });
}

/** Fills the empty staging database from one snapshot of a source that cannot serve as a template. */
export async function copyLogically(copy: Copy, source: Properties, client: Client): Promise<void> {
  const major = Math.floor(source.serverVersion / 10_000);
  const { run, version } = await findClientPrograms(
    copy,
    major,
    (client.connection.stream as Socket).remoteAddress,
  );
  const isTooNew = version >= SETS_TRANSACTION_TIMEOUT && major < SETS_TRANSACTION_TIMEOUT;
  const pipe = `${DUMP} | ${isTooNew ? RESTORE_WITHOUT_TIMEOUT : RESTORE}`;
  const finished = new AbortController();
  reportProgress(copy, client, finished.signal).catch(() => {});
  try {
    let output = '';
    for (const { flags, omits } of RESTORE_OPTIONS) {
      const { status, stdout, stderr } = await run(pipe, [stagingName(copy), ...flags]);
      if (status === 0 && stdout === '') return void (omits && copy.omitted(omits));
      output = stderr.trim();
      const hasDumpFailed = stdout !== '' && output.startsWith('pg_dump');
      if (source.isSuperuser || status === 0 || hasDumpFailed) break;
    }
    throw copyFailure(copy, output, source);
  } finally {
    finished.abort();
  }
}
