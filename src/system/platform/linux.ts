import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { SocketAddress } from 'node:net';
import { orNothing } from '../../shared/or-nothing.ts';
import { exec } from '../exec.ts';
import type {
  Endpoint,
  Listener,
  Listing,
  NamedProcess,
  Platform,
  ProcessInfo,
  TcpSocket,
  UnixConnection,
} from './types.ts';

const MS_PER_TICK = 10;
const [CONNECTED, LISTENING] = ['01', '0A'];

// Other users' processes are closed to us, and any process may end while we read.
const read = (path: string): string => orNothing(() => readFileSync(`/proc/${path}`, 'utf8')) ?? '';
const readLink = (path: string): string => orNothing(() => readlinkSync(`/proc/${path}`)) ?? '';

function readProcess(pid: number): ProcessInfo[] {
  const stat = read(`${pid}/stat`).match(/^\d+ \((.*)\) [^Z] (\d+) (\d+) \d+ (\S+)(?: \S+){14} (\d+)/s);
  if (!stat) return [];
  const [, name = '', parent, group, terminal, ticks] = stat;
  const startedMs = Number(ticks) * MS_PER_TICK;
  return [
    { pid, name, parent: Number(parent), group: Number(group), startedMs, hasTerminal: terminal !== '0' },
  ];
}

function cpuTimeOf(pid: number): number {
  const [, user = 0, system = 0] = read(`${pid}/stat`).match(/^.*\)(?: \S+){11} (\d+) (\d+)/s) ?? [];
  return (Number(user) + Number(system)) * MS_PER_TICK;
}

/** The kernel prints an address as little-endian words of four bytes. */
function decodeAddress(hex: string): string {
  const bytes = Buffer.from(hex, 'hex').swap32();
  if (bytes.length === 4) return bytes.join('.');
  const address = bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:');
  return new SocketAddress({ address, family: 'ipv6' }).address.replace(/^::ffff:(?=.*\.)/, '');
}

const descriptorsOf = (pid: number): string[] =>
  (orNothing(() => readdirSync(`/proc/${pid}/fd`)) ?? []).map((fd) => readLink(`${pid}/fd/${fd}`));

function readTcpSockets(pids: number[], states: string[]): TcpSocket[] {
  const holders = new Map<string, number[]>();
  for (const pid of pids) {
    for (const link of new Set(descriptorsOf(pid)))
      if (!holders.get(link)?.push(pid)) holders.set(link, [pid]);
  }
  const endpoint = (text: string): Endpoint => ({
    address: decodeAddress(text.slice(0, -5)),
    port: Number.parseInt(text.slice(-4), 16),
  });
  const row = new RegExp(String.raw`^ *\d+: (\S+) (\S+) (${states.join('|')})(?: +\S+){5} +(\d+)`, 'gm');
  return [...(read('net/tcp') + read('net/tcp6')).matchAll(row)].map(
    ([, local = '', remote = '', state, inode]) => ({
      local: endpoint(local),
      remote: state === CONNECTED ? endpoint(remote) : undefined,
      pids: holders.get(`socket:[${inode}]`) ?? [],
    }),
  );
}

function readListeners(candidates: NamedProcess[]): Listener[] {
  const byPid = new Map(candidates.map((candidate) => [candidate.pid, candidate]));
  return readTcpSockets([...byPid.keys()], [LISTENING]).map(({ local, pids }) => ({
    ...local,
    process: byPid.get(pids.at(-1) ?? 0),
  }));
}

/** /proc does not say which two sockets are connected, so `ss` is asked, if a wanted one has a client at all. */
async function unixConnections(isWanted: (path: string) => boolean): Promise<Listing<UnixConnection>> {
  const accepted = [...read('net/unix').matchAll(/^\S+(?: \S+){4} 03 +(\d+) (\/.*)$/gm)].filter(
    ([, , path = '']) => isWanted(path),
  );
  if (accepted.length === 0) return { found: [] };
  const env = { PATH: `${process.env.PATH || '/usr/bin'}:/bin:/usr/sbin:/sbin` };
  const output = (await exec('ss', ['-xnp'], { env }).catch(() => undefined))?.stdout;
  const sockets = new Map(
    [...(output ?? '').matchAll(/ (\d+) +\S+ +(\d+) *(users:.*)?$/gm)].map(([, inode, peer, users = '']) => [
      inode,
      { peer, pids: [...users.matchAll(/,pid=(\d+),/g)].map(([, pid]) => Number(pid)) },
    ]),
  );
  const found = accepted.map(([, id = '', path = '']) => {
    const server = sockets.get(id);
    return { id, path, servers: server?.pids ?? [], clients: sockets.get(server?.peer)?.pids ?? [] };
  });
  return { found, without: sockets.size > 0 ? undefined : 'ss' };
}

export const linux: Platform = {
  async processes(isWanted = () => true) {
    return { found: readdirSync('/proc').map(Number).filter(Boolean).filter(isWanted).flatMap(readProcess) };
  },
  describe: async (pids) =>
    new Map(pids.map((pid) => [pid, read(`${pid}/cmdline`) + read(`${pid}/environ`)])),
  async openPaths(pids, descriptor) {
    const link = typeof descriptor === 'string' ? descriptor : `fd/${descriptor}`;
    const paths = pids.map((pid) => [pid, readLink(`${pid}/${link}`).replace(/ \(deleted\)$/, '')] as const);
    return new Map(paths.filter(([, path]) => path));
  },
  listeners: async (candidates) => ({ found: readListeners(candidates) }),
  tcpSockets: async (pids) => ({ found: readTcpSockets(pids, [LISTENING, CONNECTED]) }),
  unixConnections,
  openFiles: async (pids) =>
    new Map(pids.map((pid) => [pid, descriptorsOf(pid).filter((link) => link.startsWith('/'))])),
  cpuTimes: async (pids) => new Map(pids.map((pid) => [pid, cpuTimeOf(pid)])),
  async routes() {
    const littleEndian = (hex = ''): number => Buffer.from(hex, 'hex').readUInt32LE();
    const rows = read('net/route').trim().split('\n').slice(1);
    return rows
      .map((row) => row.split('\t'))
      .map((fields) => ({ first: littleEndian(fields[1]), size: 2 ** 32 - littleEndian(fields[7]) }));
  },
  isZombie: (pid) => /\) Z [^)]*$/.test(read(`${pid}/stat`)),
};
