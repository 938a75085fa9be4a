import { networkInterfaces } from 'node:os';
import type { Journal } from '../../journal/journal.ts';
import { isLocalHost } from '../../shared/local-host.ts';
import { orNothing } from '../../shared/or-nothing.ts';
import type { Endpoint, TcpSocket } from '../../system/platform/types.ts';
import { nameOf } from '../../worktree/describe.ts';
import { findHolders } from '../redirect/holders.ts';
import { isFixed, type Table } from '../redirect/table.ts';
import type { Suspect } from './suspects.ts';
import { foreignPorts } from './targets.ts';
import type { Sighting } from './wording.ts';

export type Dial = TcpSocket & { remote: Endpoint };

/** The clients' ends of the connections within this machine. */
export function localDials(sockets: TcpSocket[]): Dial[] {
  const listening = new Set(sockets.flatMap(({ local, remote }) => (remote ? [] : local.port)));
  const own = Object.values(orNothing(networkInterfaces) ?? {}).flat();
  const isHere = ({ address }: Endpoint): boolean =>
    isLocalHost(address) || own.some((one) => one?.address === address);
  return sockets.filter(
    (socket): socket is Dial => !!socket.remote && isHere(socket.remote) && !listening.has(socket.local.port),
  );
}

/** Those of a socket's holders that are the worktree's, and were not given `port` by `run --shared`. */
export const suspectsAmong = (pids: number[], suspects: Map<number, Suspect>, port?: number): number[] =>
  pids.filter((pid) => suspects.get(pid)?.shared.includes(port ?? 0) === false);

/** Who listens on another checkout's port, or is connected to it. */
export async function sightPorts(
  journal: Journal,
  table: Table,
  suspects: Map<number, Suspect>,
  sockets: TcpSocket[],
): Promise<Sighting[]> {
  const listeners = sockets
    .map(({ local: { port }, remote, pids }) => ({ port, pids: remote ? [] : suspectsAmong(pids, suspects) }))
    .filter(({ pids }) => pids.length > 0);
  // On a port that the worktree itself holds, the listener is the fault.
  const dials = localDials(sockets)
    .map(({ remote: { port }, pids }) => ({ port, pids: suspectsAmong(pids, suspects, port) }))
    .filter(({ port, pids }) => pids.length > 0 && !listeners.some((listener) => listener.port === port));
  if (listeners.length + dials.length === 0) return [];
  const ports = foreignPorts(journal, table);
  const seen =
    (kind: 'listens' | 'server') =>
    ({ port, pids }: { port: number; pids: number[] }): Sighting[] => {
      const target = ports.get(port);
      const isRedis = kind === 'server' && target?.label !== undefined;
      const what = isRedis
        ? `Redis on port ${port}`
        : kind === 'server'
          ? `server on port ${port}`
          : `port ${port}`;
      // A probe for a free port listens for a moment.
      return target
        ? [{ kind, port, what, target, pids, restsOn: kind === 'listens' ? pids.map(String) : undefined }]
        : [];
    };
  const listens = listeners.flatMap(seen('listens'));

  // No file need name a port for the main checkout's app to listen on it.
  const unplanned = dials
    .map(({ port }) => port)
    .filter((port) => !ports.has(port) && isFixed(port, table) && !table.untouched.includes(port));
  const { source } = journal.worktree;
  if (unplanned.length > 0) {
    await findHolders(
      journal.worktree,
      (port) => unplanned.includes(port),
      (port, root) => ports.set(port, { checkout: root === source ? null : nameOf(root, source) }),
    );
  }
  return [...listens, ...dials.flatMap(seen('server'))];
}
