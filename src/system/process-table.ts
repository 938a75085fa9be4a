import { readdirSync, readFileSync } from 'node:fs';
import { readlink } from 'node:fs/promises';
import { basename } from 'node:path';
import { exec } from './exec.ts';

export interface ProcessInfo {
  pid: number;
  parent: number;
  name: string;
}

export const HAS_PROC = process.platform === 'linux';

/** Other users' processes are closed to us, and any process may end while we read. */
export function orElse<T>(read: () => T, fallback: T): T {
  try {
    return read();
  } catch {
    return fallback;
  }
}

export const readProc = (path: string): string => orElse(() => readFileSync(`/proc/${path}`, 'utf8'), '');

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

/** `undefined` for another user's process, and for one that has just ended. */
export async function workingDirectoryOf(pid: number): Promise<string | undefined> {
  if (HAS_PROC) return readlink(`/proc/${pid}/cwd`).catch(() => undefined);
  const { stdout } = await exec('lsof', ['-a', '-d', 'cwd', '-Fn', '-p', String(pid)]);
  return stdout.match(/^n(.*)$/m)?.[1];
}
