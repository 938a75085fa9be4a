import { statSync } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join } from 'node:path';
import { AGAIN, WtEnvError } from '../../../shared/errors.ts';
import { orNothing } from '../../../shared/or-nothing.ts';
import type { Endpoint } from '../../../system/docker/endpoint.ts';
import { listListeners } from '../../../system/listeners.ts';
import { platform } from '../../../system/platform.ts';
import { type DatabaseAddress, isOnThisMachine } from '../address.ts';
import { serverName } from '../drivers/failures.ts';
import { ask, infoField, loginTo } from './ask.ts';

/** How to make a server like the source. It is kept, so that a restart does not need the source. */
export type Recipe = {
  /** Each module's path, then its arguments. */
  modules: string[][];
  databases: number;
  /** Whether the source lets in a client with no password. Absent if it could not be asked. */
  isOpen?: boolean | undefined;
} & ({ program: string } | ImageRecipe);

export interface ImageRecipe {
  image: string;
  /** The program's path or name in the image. */
  executable: string;
  endpoint: Endpoint;
}

/** Debian's `redis-server` is a link to `redis-check-rdb`, which acts by the name that it is called by. */
export const SERVER_PROGRAM = /^(?:redis|valkey|keydb)-(?:server|check)/;
/** A hook's PATH may lack these. */
const USUAL_FOLDERS = ['/usr/bin', '/usr/local/bin', '/opt/homebrew/bin', '/opt/local/bin'];
const DEFAULT_DATABASES = 16;

/** Whatever listens on the source's port may report any path, so another user's file is never run. */
function isTrusted(path: string): boolean {
  const stats = isAbsolute(path) ? orNothing(() => statSync(path)) : undefined;
  return !!stats?.isFile() && [0, process.getuid?.()].includes(stats.uid);
}

export function installedProgram(flavour = 'redis'): string | undefined {
  const folders = [...(process.env.PATH ?? '').split(delimiter).filter(isAbsolute), ...USUAL_FOLDERS];
  return [flavour, 'redis', 'valkey']
    .flatMap((name) => folders.map((folder) => join(folder, `${name}-server`)))
    .find((path) => orNothing(() => statSync(path).isFile()));
}

/** The program of a source that runs on this machine. `''`: it does, but its path cannot be learnt. */
async function runningProgram(source: DatabaseAddress, replies: string): Promise<string | undefined> {
  const stated = Number(infoField(replies, 'process_id'));
  const { found } = await platform.processes((pid) => !stated || pid === stated);
  const servers = found.filter(({ name }) => SERVER_PROGRAM.test(name));
  // A login may lack the right to INFO.
  const pid = stated
    ? servers.find((one) => one.pid === stated)?.pid
    : servers.length > 0 &&
      (await listListeners(servers)).find(({ port }) => port === source.port)?.process?.pid;
  if (!pid) return undefined;
  const usable = (path = ''): string | undefined => {
    const program = join(dirname(path), basename(path).replace(/check-\w+$/, 'server'));
    return SERVER_PROGRAM.test(basename(program)) && isTrusted(program) ? program : undefined;
  };
  // What the server reports is wrong if it was found on the PATH.
  return (
    usable(infoField(replies, 'executable')) ??
    usable((await platform.openPaths([pid], 'exe')).get(pid)) ??
    ''
  );
}

/** From the reply to `MODULE LIST`. A module that is built in has no path, and before Redis 7 none has. */
function modulesIn(replies: string): { name: string; words: string[] }[] {
  return replies
    .split('$4\r\nname\r\n')
    .slice(1)
    .flatMap((entry) => {
      const [, name = ''] = entry.split('\r\n');
      const [, path, count, rest = ''] =
        entry.match(/\npath\r\n.*\r\n(.*)\r\n.*\r\nargs\r\n\*(\d+)\r\n([\s\S]*)/) ?? [];
      const args = rest.split('\r\n').filter((_line, index) => index % 2 === 1);
      return path === '' ? [] : { name, words: path ? [path, ...args.slice(0, Number(count))] : [] };
    });
}

/** Whether replies that begin with that to a `PING` show a server which asks for no password. */
export const isOpen = (replies: string): boolean | undefined =>
  replies === '' ? undefined : replies.startsWith('+PONG');

export function noProgramError(source: DatabaseAddress, cause?: WtEnvError): WtEnvError {
  const problem = cause ? `${cause.message} Neither` : 'Neither';
  return new WtEnvError(
    `The worktree needs a server of its own in place of ${serverName(source)}. ${problem} redis-server nor valkey-server is installed.`,
    {
      hint: `Install one, start the main checkout's server if it is stopped, or set this database to \`shared\` in worktree.env.yaml, ${AGAIN}`,
      output: cause?.output,
    },
  );
}

/**
 * The ways to make a server like the source, best first. An image may lack its program, if the source's container
 * mounts that. `lacks` names the modules that a way cannot load.
 */
export async function findRecipes(
  source: DatabaseAddress,
  signal: AbortSignal | undefined,
): Promise<{ recipe: Recipe; lacks: string[] }[]> {
  const questions = [
    ['INFO', 'server'],
    ['CONFIG', 'GET', 'databases'],
    ['MODULE', 'LIST'],
  ];
  const replies = await ask(source, [['PING'], ...loginTo(source), ...questions], signal);
  const mode = infoField(replies, '(?:redis|server)_mode') ?? 'standalone';
  if (mode !== 'standalone') {
    throw new WtEnvError(`${serverName(source)} is in ${mode} mode, and wt-env starts only single servers.`, {
      hint: `Set this database to \`shared\` in worktree.env.yaml, ${AGAIN}`,
    });
  }
  const isLocal = isOnThisMachine(source) && replies !== '';
  const running = isLocal ? await runningProgram(source, replies) : undefined;
  const image =
    isLocal && running === undefined && !source.socket
      ? await (await import('./container.ts')).imageOf(source.port, infoField(replies, 'executable'))
      : undefined;
  const program = running || installedProgram(infoField(replies, 'server_name')?.match(/^\w+$/)?.[0]);

  const modules = modulesIn(replies);
  const way = (how: { program: string } | ImageRecipe, canLoad: (path: string) => boolean) => {
    const loadable = modules.filter(({ words: [path] }) => path && canLoad(path));
    const recipe = {
      ...how,
      modules: loadable.map(({ words }) => words),
      databases: Number(replies.match(/\r\ndatabases\r\n\$\d+\r\n(\d+)/)?.[1] ?? DEFAULT_DATABASES),
      isOpen: isOpen(replies),
    };
    return { recipe, lacks: modules.filter((one) => !loadable.includes(one)).map(({ name }) => name) };
  };
  return [
    ...(image ? [way(image, () => true)] : []),
    ...(program ? [way({ program }, (path) => running !== undefined && isTrusted(path))] : []),
  ];
}
