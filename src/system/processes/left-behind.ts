import { closeSync, writeSync } from 'node:fs';
import { isInside } from '../../shared/paths.ts';
import type { ProcessInfo } from '../platform/types.ts';
import { platform } from '../platform.ts';
import { openMarkFile } from './mark-file.ts';

/** During a longer command, the user is too likely to have started a daemon of their own in the worktree. */
const BRIEF_MS = 30_000;
/** `ps` gives start times in whole seconds. */
const ROUNDING_MS = 1000;

export interface Ownership {
  owner: string;
  /** The worktree's directory. */
  root: string;
}

/** Half of the smallest usual range of pids. */
const WRAP_DISTANCE = 16_384;

/** Pids count up, and start again at the end of their range. So of two recent pids that are far apart, the lower is later. */
export const isLaterPid = (pid: number, than: number): boolean =>
  Math.abs(pid - than) > WRAP_DISTANCE ? pid < than : pid > than;

/** A pid is used again, but never with the same start time. */
export const identityOf = ({ pid, startedMs }: ProcessInfo): string => `${pid} ${startedMs}`;

/**
 * The daemons of a command that has just ended. One that has closed the mark file and hides its environment
 * can be recognised only now: it began during the command, has lost its parent, and runs in the worktree.
 */
async function findLeftBehind(
  command: number,
  beganMs: number,
  { owner, root }: Ownership,
): Promise<ProcessInfo[]> {
  const isBrief = performance.now() - beganMs < BRIEF_MS;
  const { found } = await platform.processes(
    (pid) => pid > command || isLaterPid(pid, command) || pid === process.pid,
  );
  const self = found.find(({ pid }) => pid === process.pid);
  const since = (self?.startedMs ?? Number.POSITIVE_INFINITY) + beganMs - ROUNDING_MS;
  // Close to the command's start, the rounded times cannot tell the order.
  const beganLater = ({ pid, startedMs = 0 }: ProcessInfo): boolean =>
    startedMs >= since && (startedMs > since + 3 * ROUNDING_MS || isLaterPid(pid, command));
  const orphans = found.filter((info) => info.parent === 1 && beganLater(info));
  const pids = orphans.map(({ pid }) => pid);
  const [descriptions, directories] = await Promise.all([
    platform.describe(pids),
    platform.openPaths(pids, 'cwd'),
  ]);
  return orphans.filter(({ pid, group, hasTerminal }) => {
    const description = descriptions.get(pid) ?? '';
    if (/[\0 ](?:PATH|HOME|WT_ENV_OWNER)=/.test(description)) return description.includes(`wt-env:${owner}`);
    const isNewGroup = group === command || group === pid || group > command;
    const isOffspring = group === self?.group || (isBrief && isNewGroup && !hasTerminal);
    return isOffspring && isInside(root, directories.get(pid) ?? '/');
  });
}

/**
 * Call just before starting a command, and pass `markFile` to it. Call `recordDaemons` once, when it has ended.
 * Without `ownership` there is no file, and nothing is recorded.
 */
export function watchForDaemons(ownership: Ownership | undefined) {
  const markFile = openMarkFile(ownership?.owner);
  const beganMs = performance.now();
  const recordDaemons = async (command: number | undefined): Promise<void> => {
    if (markFile === undefined || ownership === undefined) return;
    try {
      for (const daemon of command ? await findLeftBehind(command, beganMs, ownership) : [])
        writeSync(markFile, `${identityOf(daemon)}\n`);
    } catch {
      // A full disk must not change how the command ended.
    }
    closeSync(markFile);
  };
  return { markFile, recordDaemons };
}
