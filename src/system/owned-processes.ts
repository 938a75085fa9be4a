import { setTimeout as sleep } from 'node:timers/promises';
import { type Environment, signalAll } from './exec.ts';
import { describeProcesses, listProcesses } from './process-table.ts';

/**
 * Processes that we start carry a mark in their environment. Unlike a recorded pid, it is inherited by
 * daemons that detach, exists from the first instant, and cannot come to name a stranger.
 */
export const OWNER_VARIABLE = 'WT_ENV_OWNER';

const GRACE_MS = 3000;

/** `owner` is a worktree's id, or `<id>/<part>` for processes that can be stopped apart from the rest. */
export const ownerMark = (owner: string): string => `wt-env:${owner}`;

export function withOwner(env: Environment, owner: string): Environment {
  return { ...env, [OWNER_VARIABLE]: ownerMark(owner) };
}

/** The marked processes and their descendants, except this process and those that it runs under. */
export async function findOwned(owner: string): Promise<number[]> {
  const table = await listProcesses();
  const parents = new Map(table.map(({ pid, parent }) => [pid, parent]));
  const lineage = (pid: number | undefined): number[] => (pid ? [pid, ...lineage(parents.get(pid))] : []);
  const spared = new Set(lineage(process.pid));
  const descriptions = await describeProcesses([...parents.keys()]);
  const isMarked = (pid: number): boolean =>
    !spared.has(pid) && (descriptions.get(pid)?.includes(ownerMark(owner)) ?? false);
  return [...parents.keys()].filter((pid) => lineage(pid).some(isMarked));
}

/** Asks the owner's processes to end, and kills those that outlast the grace period. */
export async function stopOwned(owner: string): Promise<void> {
  let pids = await findOwned(owner);
  if (pids.length === 0) return;
  signalAll(pids, 'SIGTERM');
  for (const deadline = Date.now() + GRACE_MS; pids.length > 0 && Date.now() < deadline; ) {
    await sleep(15);
    const alive = new Set((await listProcesses()).map(({ pid }) => pid));
    pids = pids.filter((pid) => alive.has(pid));
  }
  signalAll([...pids, ...(await findOwned(owner))], 'SIGKILL');
}
