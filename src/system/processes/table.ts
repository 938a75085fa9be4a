import { errorCode } from '../../shared/errors.ts';
import type { ProcessInfo } from '../platform/types.ts';
import { platform } from '../platform.ts';

/** Every live process that can be seen. */
export const listProcesses = async (): Promise<ProcessInfo[]> => (await platform.processes()).found;

/** The command in what `platform.describe` gives, without the variables after it. */
export const commandIn = (description: string): string => description.replace(/[\0 ][A-Z_][A-Z\d_]*=.*/s, '');

/** Gives a function from a pid to that process and its ancestors, nearest first. */
export function lineages(table: ProcessInfo[]): (pid: number) => ProcessInfo[] {
  const byPid = new Map(table.map((info) => [info.pid, info]));
  return (pid) => {
    const lineage: ProcessInfo[] = [];
    for (let info = byPid.get(pid); info && !lineage.includes(info); info = byPid.get(info.parent))
      lineage.push(info);
    return lineage;
  };
}

export function isAlive(pid: number): boolean {
  // A zombie still takes signals, and a container's first process may never reap it.
  if (platform.isZombie(pid)) return false;
  try {
    return process.kill(pid, 0);
  } catch (error) {
    return errorCode(error) === 'EPERM';
  }
}
