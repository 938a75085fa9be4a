import { readdirSync, readlinkSync } from 'node:fs';
import { exec } from './exec.ts';
import { HAS_PROC, orElse, type ProcessInfo, readProc } from './process-table.ts';

export interface Listener {
  port: number;
  /** Absent when the listener is another user's. */
  process?: ProcessInfo;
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
  const listening = /^ *\d+: \w+:(\w+) \S+ 0A(?: +\S+){5} +(\d+)/gm;
  return [...(readProc('net/tcp') + readProc('net/tcp6')).matchAll(listening)].map(([, port, inode]) => ({
    port: Number.parseInt(port ?? '', 16),
    process: holders.get(`socket:[${inode}]`),
  }));
}

/** The listening TCP ports, each with its holder when that is among `candidates`. */
export async function listListeners(candidates: ProcessInfo[]): Promise<Listener[]> {
  if (HAS_PROC) return listenersFromProc(candidates);
  const { stdout } = await exec('lsof', ['-nP', '-iTCP', '-sTCP:LISTEN', '-Fpn']);
  return stdout.split(/^p/m).flatMap((record) => {
    const holder = candidates.find(({ pid }) => pid === Number.parseInt(record, 10));
    return [...record.matchAll(/^n.*:(\d+)$/gm)].map(([, port]) => ({ port: Number(port), process: holder }));
  });
}
