import { type ChildProcess, type SpawnOptions, spawn } from 'node:child_process';
import { closeSync, writeSync } from 'node:fs';
import { isInside } from '../../shared/paths.ts';
import { readBytes } from '../../system/files.ts';
import type { ProcessInfo } from '../../system/platform/types.ts';
import { platform } from '../../system/platform.ts';
import { openMarkFile, withMarkFile } from './mark-file.ts';

/** Over a longer time, the user is too likely to have started a daemon of their own in the worktree. */
const BRIEF_MS = 30_000;
/** `ps` gives start times in whole seconds. */
const ROUNDING_MS = 1000;

export interface Ownership {
  owner: string;
  /** The worktree's directory. */
  root: string;
}

/** A pid is used again, but never with the same start time. */
export const identityOf = ({ pid, startedMs }: ProcessInfo): string => `${pid} ${startedMs}`;

export function readLeftBehind(markFiles: string[]): Set<string> {
  return new Set(markFiles.flatMap((file) => readBytes(file)?.toString().split('\n') ?? []));
}

/**
 * The daemons of a command that has just ended. One that has closed the mark file and hides its environment
 * can be told only now: it began during the command, has lost its parent, and runs in the worktree.
 */
async function findLeftBehind(
  command: number,
  beganMs: number,
  { owner, root }: Ownership,
): Promise<ProcessInfo[]> {
  const isBrief = performance.now() - beganMs < BRIEF_MS;
  const { found } = await platform.processes((pid) => pid > command || pid === process.pid);
  const self = found.find(({ pid }) => pid === process.pid);
  const since = (self?.startedMs ?? Number.POSITIVE_INFINITY) + beganMs - ROUNDING_MS;
  const orphans = found.filter(
    ({ pid, parent, startedMs = 0 }) => parent === 1 && pid > command && startedMs >= since,
  );
  const pids = orphans.map(({ pid }) => pid);
  const [descriptions, directories] = await Promise.all([
    platform.describe(pids),
    platform.openPaths(pids, 'cwd'),
  ]);
  return orphans.filter(({ pid, group, hasTerminal }) => {
    const description = descriptions.get(pid) ?? '';
    if (/[\0 ](?:PATH|HOME|WT_ENV_OWNER)=/.test(description)) return description.includes(`wt-env:${owner}`);
    const isOffspring = group === self?.group || (isBrief && group >= command && !hasTerminal);
    return isOffspring && isInside(root, directories.get(pid) ?? '/');
  });
}

export interface OwnedChild {
  child: ChildProcess;
  /** Call once, when the child has ended. Records its daemons in the mark file. */
  release(): Promise<void>;
}

/** Starts a command that may leave daemons behind. Without `ownership` this is a plain `spawn`. */
export function spawnOwned(
  [program = '', ...args]: string[],
  options: Pick<SpawnOptions, 'cwd' | 'env'> & { stdio: Parameters<typeof withMarkFile>[0] },
  ownership: Ownership | undefined,
): OwnedChild {
  const file = openMarkFile(ownership?.owner);
  const beganMs = performance.now();
  const child = spawn(program, args, { ...options, stdio: withMarkFile(options.stdio, file) });
  const release = async (): Promise<void> => {
    if (file === undefined || ownership === undefined) return;
    try {
      for (const daemon of child.pid ? await findLeftBehind(child.pid, beganMs, ownership) : [])
        writeSync(file, `${identityOf(daemon)}\n`);
    } catch {
      // A full disk must not change how the command ended.
    }
    closeSync(file);
  };
  return { child, release };
}
