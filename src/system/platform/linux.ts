import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { SocketAddress } from 'node:net';
import { orNothing } from '../../shared/or-nothing.ts';
import type { Listener, NamedProcess, Platform, ProcessInfo } from './types.ts';

const MS_PER_TICK = 10;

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

/** The kernel prints an address as little-endian words of four bytes. */
function decodeAddress(hex: string): string {
  const bytes = Buffer.from(hex, 'hex').swap32();
  if (bytes.length === 4) return bytes.join('.');
  const address = bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:');
  return new SocketAddress({ address, family: 'ipv6' }).address.replace(/^::ffff:(?=.*\.)/, '');
}

function readListeners(candidates: NamedProcess[]): Listener[] {
  const holders = new Map<string, NamedProcess>();
  for (const candidate of candidates) {
    for (const fd of orNothing(() => readdirSync(`/proc/${candidate.pid}/fd`)) ?? [])
      holders.set(readLink(`${candidate.pid}/fd/${fd}`), candidate);
  }
  const rows = (read('net/tcp') + read('net/tcp6')).matchAll(
    /^ *\d+: (\w+):(\w+) \S+ 0A(?: +\S+){5} +(\d+)/gm,
  );
  return [...rows].map(([, address = '', port = '', inode]) => ({
    address: decodeAddress(address),
    port: Number.parseInt(port, 16),
    process: holders.get(`socket:[${inode}]`),
  }));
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
  async routes() {
    const littleEndian = (hex = ''): number => Buffer.from(hex, 'hex').readUInt32LE();
    const rows = read('net/route').trim().split('\n').slice(1);
    return rows
      .map((row) => row.split('\t'))
      .map((fields) => ({ first: littleEndian(fields[1]), size: 2 ** 32 - littleEndian(fields[7]) }));
  },
  isZombie: (pid) => /\) Z [^)]*$/.test(read(`${pid}/stat`)),
};
