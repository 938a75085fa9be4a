import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { type Copy, stagingName } from '../engine.ts';
import { hostOf, userOf } from './connection.ts';
import type { Properties } from './properties.ts';

export async function copyLogically(copy: Copy, _properties: Properties): Promise<void> {
  const { source, signal } = copy;
  const env = {
    PATH: process.env.PATH,
    PGHOST: hostOf(source),
    PGPORT: String(source.port),
    PGUSER: userOf(source),
    PGPASSWORD: source.password,
    PGAPPNAME: stagingName(copy),
  };
  const dump = spawn('pg_dump', ['-Fc', '-Z0'], { env: { ...env, PGDATABASE: source.name }, signal });
  const load = spawn('pg_restore', ['-1', '-d', stagingName(copy)], { env, signal });
  dump.stdout.pipe(load.stdin);
  const ends = await Promise.all([once(dump, 'exit'), once(load, 'exit')]);
  if (ends.some(([status]) => status !== 0)) throw new Error('pg_dump or pg_restore failed');
}
