import { networkInterfaces } from 'node:os';
import type { Journal } from '../../journal/journal.ts';
import { isLocalHost } from '../../shared/local-host.ts';
import { orNothing } from '../../shared/or-nothing.ts';
import type { Endpoint, TcpSocket } from '../../system/platform/types.ts';
import { nameOf } from '../../worktree/describe.ts';
import { allocationOf } from '../ports/allocation.ts';
import { findHolders } from '../redirect/holders.ts';
import { isFixed, type Table } from '../redirect/table.ts';
import { placeOfPort } from './in-source.ts';
import type { Suspect } from './suspects.ts';
import { foreignPorts, type Target } from './targets.ts';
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
  const own = Object.values({ ...table.claimed, ...allocationOf(journal)?.ports });
  const isUnplanned = ({ port }: { port: number }): boolean =>
    !ports.has(port) && isFixed(port, table) && !table.untouched.includes(port) && !own.includes(port);
  const { source } = journal.worktree;

  // A program of the project that keeps to a port in its code would take the same one in the main checkout.
  const fixed = listeners
    .filter(isUnplanned)
    .filter(({ pids }) => pids.some((pid) => suspects.get(pid)?.isApp));
  const stated = new Map<number, Target>();
  for (const port of new Set(fixed.map((listener) => listener.port))) {
    const place = await placeOfPort(source, port);
    const spare = allocationOf(journal)?.ports.PORT;
    if (place)
      stated.set(port, { checkout: null, place, ...(spare && { own: String(spare), variable: 'PORT' }) });
  }
  // No file need name a port for another checkout's app to listen on it.
  const dialled = new Set(dials.filter(isUnplanned).map(({ port }) => port));
  const served = new Map<number, Target>();
  if (dialled.size > 0) {
    await findHolders(
      journal.worktree,
      (port) => dialled.has(port),
      (port, root) => served.set(port, { checkout: root === source ? null : nameOf(root, source) }),
    );
  }
  return [
    ...listeners.flatMap(({ port, pids }): Sighting[] => {
      const target = ports.get(port) ?? stated.get(port);
      // A probe for a free port listens for a moment.
      const restsOn = pids.map(String);
      return target ? [{ kind: 'listens', port, what: `port ${port}`, target, pids, restsOn }] : [];
    }),
    ...dials.flatMap(({ port, pids }): Sighting[] => {
      const target = ports.get(port) ?? served.get(port);
      const what = `${target?.label ? 'Redis' : 'server'} on port ${port}`;
      return target ? [{ kind: 'server', port, what, target, pids }] : [];
    }),
  ];
}
