import { readdirSync, readlinkSync } from 'node:fs';
import { SocketAddress } from 'node:net';
import { exec } from './exec.ts';
import { HAS_PROC, orElse, type ProcessInfo, readProc } from './process-table.ts';

export interface Listener {
  port: number;
  /** Such as `127.0.0.1` or `::1`; `0.0.0.0` or `::` for every address. */
  address: string;
  /** Absent when the listener is another user's. */
  process?: ProcessInfo;
}

/** The kernel prints an address as little-endian words of four bytes. */
function decodeAddress(hex: string): string {
  const bytes = Buffer.from(hex, 'hex').swap32();
  if (bytes.length === 4) return bytes.join('.');
  const address = bytes.toString('hex').replace(/.{4}(?!$)/g, '$&:');
  return new SocketAddress({ address, family: 'ipv6' }).address.replace(/^::ffff:(?=.*\.)/, '');
}

function listenersFromProc(candidates: ProcessInfo[]): Listener[] {
  const holders = new Map<string, ProcessInfo>();
  for (const candidate of candidates) {
    const descriptors = `/proc/${candidate.pid}/fd`;
    for (const fd of orElse(() => readdirSync(descriptors), [])) {
      holders.set(
        orElse(() => readlinkSync(`${descriptors}/${fd}`), ''),
        candidate,
      );
    }
  }
  const listening = /^ *\d+: (\w+):(\w+) \S+ 0A(?: +\S+){5} +(\d+)/gm;
  return [...(readProc('net/tcp') + readProc('net/tcp6')).matchAll(listening)].map(
    ([, hex, port, inode]) => ({
      address: decodeAddress(hex ?? ''),
      port: Number.parseInt(port ?? '', 16),
      process: holders.get(`socket:[${inode}]`),
    }),
  );
}

/** The listening TCP ports, each with its holder when that is among `candidates`. */
export async function listListeners(candidates: ProcessInfo[]): Promise<Listener[]> {
  if (HAS_PROC) return listenersFromProc(candidates);
  const { stdout } = await exec('lsof', ['-nP', '-iTCP', '-sTCP:LISTEN', '-Fpn']);
  return stdout.split(/^p/m).flatMap((record) => {
    const holder = candidates.find(({ pid }) => pid === Number.parseInt(record, 10));
    return [...record.matchAll(/^n\[?(.*?)\]?:(\d+)$/gm)].map(([, address = '', port]) => ({
      address: address.replace('*', '0.0.0.0'),
      port: Number(port),
      process: holder,
    }));
  });
}
