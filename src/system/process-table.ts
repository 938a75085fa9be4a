import { readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { basename } from 'node:path';
import { exec } from './exec.ts';

export interface ProcessInfo {
  pid: number;
  parent: number;
  name: string;
}

export interface Listener {
  port: number;
  /** Absent when the listener is another user's. */
  process?: ProcessInfo;
}

const HAS_PROC = process.platform === 'linux';

/** Other users' processes are closed to us, and any process may end while we read. */
function orElse<T>(read: () => T, fallback: T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

const readProc = (path: string): string => orElse(() => readFileSync(`/proc/${path}`, 'utf8'), '');

/** Every live process; zombies are left out. */
export async function listProcesses(): Promise<ProcessInfo[]> {
  if (HAS_PROC) {
    return readdirSync('/proc').flatMap((entry) => {
      const stat = /^\d/.test(entry) && readProc(`${entry}/stat`).match(/^\d+ \((.*)\) [^Z] (\d+)/s);
      return stat ? [{ pid: Number(entry), parent: Number(stat[2]), name: stat[1] ?? '' }] : [];
    });
  }
  const { stdout } = await exec('ps', ['-axo', 'pid=,ppid=,state=,comm=']);
  return [...stdout.matchAll(/^ *(\d+) +(\d+) +[^Z ]\S* +(.*)$/gm)].map(([, pid, parent, path]) => ({
    pid: Number(pid),
    parent: Number(parent),
    name: basename(path ?? ''),
  }));
}

/** Each process's command line and starting environment, as one text to search. */
export async function describeProcesses(pids: number[]): Promise<Map<number, string>> {
  if (HAS_PROC) {
    return new Map(pids.map((pid) => [pid, readProc(`${pid}/cmdline`) + readProc(`${pid}/environ`)]));
  }
  const { stdout } = await exec('ps', ['-Eww', '-o', 'pid=,command=', '-p', pids.join(',')]);
  return new Map([...stdout.matchAll(/^ *(\d+) (.*)$/gm)].map(([, pid, text]) => [Number(pid), text ?? '']));
}

export function isAlive(pid: number): boolean {
  // A zombie still takes signals, and a container's first process may never reap it.
  if (HAS_PROC && /\) Z [^)]*$/.test(readProc(`${pid}/stat`))) return false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === 'EPERM';
  }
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
