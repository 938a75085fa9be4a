import { delimiter } from 'node:path';
import { AGAIN, WtEnvError } from '../../../shared/errors.ts';
import { isOnThisMachine } from '../../../shared/local-host.ts';
import {
  cleanEnvironment,
  type Environment,
  type ExecResult,
  exec,
  MissingProgramError,
} from '../../exec.ts';
import { lstatIfPresent } from '../../files.ts';
import { withOwner } from '../../owned-processes.ts';
import { type Copy, processOwner, stagingName } from '../engine.ts';
import { serverName } from '../failures.ts';
import { tlsOf } from '../transport.ts';
import { hostOf, SESSION_SETTINGS, userOf } from './connection.ts';

/** Runs a script where `pg_dump` and `pg_restore` fit the server, and log in to the source unasked. */
export type ClientShell = (script: string, args?: string[]) => Promise<ExecResult>;

/** The load needs no durability of its own: the commit that marks the copy flushes all before it. */
const LOAD_SETTINGS = '-c synchronous_commit=off -c maintenance_work_mem=256MB';

/** From this version on, `pg_restore` sets a timeout that older servers do not know. */
const SETS_TRANSACTION_TIMEOUT = 17;

const versionedDirectories = (major: number): string[] => [
  `/usr/lib/postgresql/${major}/bin`,
  `/usr/pgsql-${major}/bin`,
  `/opt/homebrew/opt/postgresql@${major}/bin`,
  `/usr/local/opt/postgresql@${major}/bin`,
  `/Applications/Postgres.app/Contents/Versions/${major}/bin`,
];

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

function hostShell(copy: Copy, major: number): ClientShell {
  const installed = versionedDirectories(major).filter((directory) => lstatIfPresent(`${directory}/pg_dump`));
  const PATH = [...installed, process.env.PATH].join(delimiter);
  return shell(copy, ['/bin/sh'], { ...loginVariables(copy, hostOf(copy.source), copy.source.port), PATH });
}

async function listContainers(program: string, signal: AbortSignal): Promise<string> {
  try {
    return (await exec(program, ['ps', '--format', '{{.ID}} {{.Ports}}'], { signal })).stdout;
  } catch (error) {
    if (error instanceof MissingProgramError) return '';
    throw error;
  }
}

/** A shell in each container that publishes the server's port. */
async function* containerShells(copy: Copy): AsyncGenerator<ClientShell> {
  const { port, socket } = copy.source;
  for (const program of socket || !isOnThisMachine(copy.source) ? [] : ['docker', 'podman']) {
    for (const line of (await listContainers(program, copy.signal)).split('\n')) {
      for (const [, first, last = first, inner] of line.matchAll(/:(\d+)(?:-(\d+))?->(\d+)[-\d]*\/tcp/g)) {
        if (port < Number(first) || port > Number(last)) continue;
        const variables = loginVariables(copy, '127.0.0.1', Number(inner) + port - Number(first));
        // Given by name alone, a variable's value stays off the command line.
        const passed = Object.keys(variables).flatMap((name) => ['--env', name]);
        yield shell(copy, [program, 'exec', ...passed, line.slice(0, line.indexOf(' ')), 'sh'], variables);
      }
    }
  }
}

/** Needs the staging database to exist: seeing it proves that a container holds this very server. */
export async function findClientShell(copy: Copy, major: number): Promise<ClientShell> {
  const onHost = hostShell(copy, major);
  const found = Number((await onHost('pg_dump --version')).stdout.match(/\d+/)?.[0]);
  if (found >= major && (found < SETS_TRANSACTION_TIMEOUT || major >= SETS_TRANSACTION_TIMEOUT))
    return onHost;
  for await (const inContainer of containerShells(copy)) {
    const probe = await inContainer('pg_dump --no-password --schema-only "$1"', [stagingName(copy)]);
    if (probe.status === 0) return inContainer;
  }
  const { source } = copy;
  throw new WtEnvError(
    `${source.name} on ${serverName(source)} is in use or another role's, so copying it takes pg_dump ${major}; ` +
      `this machine has ${found ? `version ${found}` : 'none'}, and no container with one publishes that port.`,
    { hint: `Install the PostgreSQL ${major} client programs, or stop what is connected to it, ${AGAIN}` },
  );
}
