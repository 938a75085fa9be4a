import { isLocalHost } from '../../shared/local-host.ts';
import type { ServerClient } from '../databases/drivers/driver.ts';

/** A connection from this machine to a database server, as the kernel sees it. */
export interface Link {
  id: string;
  /** The worktree's processes that hold it. Another program's has none. */
  pids: number[];
  /** The client's end, unless it is a Unix socket. */
  local?: { address: string; port: number } | undefined;
  /** The processes at the server's end of a Unix socket. */
  servers?: number[] | undefined;
}

/** Links of which at least one uses one of these databases. */
export interface Use {
  databases: string[];
  links: Link[];
  /** It follows from counting, and not from a match. */
  isCounted: boolean;
  /** The count does not show which of their processes it is. */
  isOneOf: boolean;
}

export interface Verdict {
  uses: Use[];
  /** The links that may or may not use another checkout's database. */
  untold: Link[];
}

interface Names {
  foreign: { has(name: string): boolean };
  own: string[];
}

/** A container's pids are its own, so a pid says something only about a connection through a socket. */
function isSame(
  { pids, local, servers }: Link,
  { from, serverPid = 0, clientPid = 0 }: ServerClient,
): boolean {
  if (from === 'socket') return !local && (!!servers?.includes(serverPid) || pids.includes(clientPid));
  return !!from && from.port === local?.port && (isLocalHost(from.host) || from.host === local.address);
}

/**
 * For links that the server cannot tell apart. A process with more of them than the server has harmless clients
 * must use one of the others. That holds only if `isOneToOne`: each link is one of the clients.
 */
function byCounting(links: Link[], clients: ServerClient[], names: Names, isOneToOne: boolean): Verdict {
  const ours = links.filter(({ pids }) => pids.length > 0);
  const foreign = clients.flatMap(({ database }) =>
    database && names.foreign.has(database) ? database : [],
  );
  const isClean = foreign.length === 0 && clients.every(({ database }) => database !== undefined);
  // Whoever uses the worktree's own copies is taken to be the worktree.
  const own = clients.filter(({ database }) => names.own.some((name) => isCopy(database ?? '', name)));
  if (isClean || ours.length <= own.length) return { uses: [], untold: [] };
  const harmless = clients.length - foreign.length;
  // A link that has not logged in yet is no client.
  const isComplete = isOneToOne && links.length <= clients.length && clients.every(({ from }) => from);
  if (!isComplete || ours.length <= harmless) return { uses: [], untold: ours };
  const holders = new Set(ours.flatMap(({ pids }) => pids));
  const certain = [...holders]
    .map((pid) => ours.filter(({ pids }) => pids.includes(pid)))
    .filter((held) => held.length > harmless);
  const proof = certain.length > 0 ? [...new Set(certain.flat())] : ours;
  const databases = [...new Set(foreign)].sort();
  return { uses: [{ databases, links: proof, isCounted: true, isOneOf: certain.length === 0 }], untold: [] };
}

/** Test runners add to a copy's name. Redis's numbers have no such forms. */
const isCopy = (database: string, own: string): boolean =>
  /^\d+$/.test(own) ? database === own : database.includes(own);

/** Which of the worktree's links use another checkout's database, going by the server's list of its clients. */
export function judgeLinks(links: Link[], listed: ServerClient[], names: Names): Verdict {
  const asking = listed.find(({ isAsking }) => isAsking)?.from;
  const clients = listed.filter(({ isAsking }) => !isAsking);
  const matched = new Set<Link | ServerClient>();
  const uses: Use[] = [];
  for (const client of clients) {
    const same = links.filter((link) => isSame(link, client));
    for (const one of same.length > 0 ? [client, ...same] : []) matched.add(one);
    const { database } = client;
    const ours = same.filter(({ pids }) => pids.length > 0);
    if (database && names.foreign.has(database) && ours.length > 0)
      uses.push({ databases: [database], links: ours, isCounted: false, isOneOf: false });
  }
  // Docker passes a published port on through a connection of its own, which comes from its gateway.
  const gateway = typeof asking === 'object' && !isLocalHost(asking.host) ? asking.host : undefined;
  const isOverTcp = (from: ServerClient['from']): boolean =>
    typeof from === 'object' && (!gateway || from.host === gateway);
  const verdicts = [true, false].map((isTcp) =>
    byCounting(
      links.filter((link) => !matched.has(link) && !!link.local === isTcp),
      clients.filter(
        (client) =>
          !matched.has(client) &&
          (!client.from || (isTcp ? isOverTcp(client.from) : client.from === 'socket')),
      ),
      names,
      !isTcp || gateway !== undefined,
    ),
  );
  return {
    uses: [...uses, ...verdicts.flatMap((verdict) => verdict.uses)],
    untold: verdicts.flatMap(({ untold }) => untold),
  };
}
