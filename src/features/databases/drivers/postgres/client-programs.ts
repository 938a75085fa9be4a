import { existsSync, readdirSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, isAbsolute } from 'node:path';
import { AGAIN, WtEnvError } from '../../../../shared/errors.ts';
import { cleanEnvironment, type Environment, type ExecResult, exec } from '../../../../system/exec.ts';
import { withOwner } from '../../../../system/processes/owned.ts';
import { type Publisher, publishers } from '../containers.ts';
import { type Copy, processOwner, stagingName } from '../driver.ts';
import { serverName } from '../failures.ts';
import { tlsOf } from '../transport.ts';
import { hostOf, SESSION_SETTINGS, userOf } from './connection.ts';

/** Runs a script where `pg_dump` and `pg_restore` fit the server, with the source's login in the environment. */
type ClientShell = (script: string, args?: string[]) => Promise<ExecResult>;

export interface ClientPrograms {
  run: ClientShell;
  version: number;
}

/** The load needs no durability of its own: the commit that marks the copy flushes all before it. */
const LOAD_SETTINGS = '-c synchronous_commit=off -c maintenance_work_mem=256MB';

/** Where packages put the programs without adding them to the PATH. `*` stands for a version. */
const installations = (): string[] => [
  '/usr/lib/postgresql/*/bin',
  '/usr/pgsql-*/bin',
  '/usr/libexec/postgresql*',
  ...[process.env.HOMEBREW_PREFIX ?? [], '/opt/homebrew', '/usr/local', '/home/linuxbrew/.linuxbrew']
    .flat()
    .flatMap((prefix) => [`${prefix}/opt/postgresql*/bin`, `${prefix}/opt/libpq*/bin`]),
  '/opt/local/lib/postgresql*/bin',
  ...['', homedir()].map((home) => `${home}/Applications/Postgres.app/Contents/Versions/*/bin`),
  '/Library/PostgreSQL/*/bin',
  '/Users/Shared/DBngin/postgresql/*/bin',
];

function listIfAllowed(directory: string): string[] {
  try {
    return readdirSync(directory);
  } catch {
    return [];
  }
}

/** The directories that have `pg_dump`: those of the server's version, then the PATH's, then the others. */
function programDirectories(major: number): string[] {
  const installed = installations().flatMap((pattern) => {
    const [, parent = '', start = '', rest = ''] = pattern.match(/^(.*)\/(.*)\*(.*)$/) ?? [];
    return listIfAllowed(parent)
      .filter((name) => name.startsWith(start))
      .map((name) => ({ path: `${parent}/${name}${rest}`, fits: Number(name.match(/\d+/)) === major }));
  });
  return [
    ...installed.filter(({ fits }) => fits).map(({ path }) => path),
    ...(process.env.PATH ?? '').split(delimiter).filter(isAbsolute),
    ...installed.filter(({ fits }) => !fits).map(({ path }) => path),
  ].filter((directory) => existsSync(`${directory}/pg_dump`));
}

function loginVariables(copy: Copy, host: string, port: number): Environment {
  const { source } = copy;
  const tls = tlsOf(source);
  return {
    PGHOST: host,
    PGPORT: String(port),
    PGUSER: userOf(source),
    PGPASSWORD: source.password ?? process.env.PGPASSWORD,
    PGDATABASE: source.name,
    PGSSLMODE: tls ? (tls.rejectUnauthorized ? 'verify-full' : 'require') : 'disable',
    PGAPPNAME: stagingName(copy),
    PGOPTIONS: `${SESSION_SETTINGS} ${LOAD_SETTINGS}`,
  };
}

function shell(copy: Copy, [program = '', ...launch]: string[], variables: Environment): ClientShell {
  // An exported PGHOSTADDR or PGSERVICE would lead to another server.
  const inherited = Object.entries(cleanEnvironment()).filter(([name]) => !/^PG(?!PASSFILE)/.test(name));
  const env = withOwner({ ...Object.fromEntries(inherited), ...variables }, processOwner(copy));
  return (script, args = []) =>
    exec(program, [...launch, '-c', script, 'sh', ...args], { env, signal: copy.signal });
}

function hostShell(copy: Copy, directory: string, address: string | undefined): ClientShell {
  const login = loginVariables(copy, hostOf(copy.source), copy.source.port);
  return shell(copy, ['/bin/sh'], {
    ...login,
    PGHOSTADDR: address,
    PATH: directory + delimiter + process.env.PATH,
  });
}

function containerShell(copy: Copy, { program, id, port }: Publisher): ClientShell {
  const variables = loginVariables(copy, '127.0.0.1', port);
  // Given by name alone, a variable's value stays off the command line.
  const passed = Object.keys(variables).flatMap((name) => ['--env', name]);
  return shell(copy, [program, 'exec', ...passed, id, 'sh'], variables);
}

/**
 * Needs the staging database to exist: seeing it proves that a container holds this very server. `address` is the
 * one that our own connection reached, since `localhost` may stand for two servers and libpq may prefer the other.
 */
export async function findClientPrograms(
  copy: Copy,
  major: number,
  address: string | undefined,
): Promise<ClientPrograms> {
  let found = 0;
  for (const directory of programDirectories(major)) {
    const run = hostShell(copy, directory, address);
    const version = Number((await run('pg_dump --version')).stdout.match(/\d+/) ?? 0);
    if (version >= major) return { run, version };
    found = Math.max(found, version);
  }
  for await (const publisher of publishers(copy)) {
    const run = containerShell(copy, publisher);
    const probe = await run('pg_dump --no-password --schema-only "$1"', [stagingName(copy)]);
    if (probe.status === 0) return { run, version: major };
  }
  const { source } = copy;
  throw new WtEnvError(
    `${source.name} on ${serverName(source)} is in use or another role's, so copying it takes pg_dump ${major}; ` +
      `this machine has ${found ? `version ${found}` : 'none'}, and no container with one publishes that port.`,
    { hint: `Install the PostgreSQL ${major} client programs, or stop what is connected to it, ${AGAIN}` },
  );
}
