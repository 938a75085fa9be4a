import { randomBytes } from 'node:crypto';
import { existsSync, mkdirSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { errorCode } from '../../shared/errors.ts';
import type { ManagerName } from '../../shared/installs.ts';
import { startDetached } from '../background.ts';
import { listIfPresent, lstatIfPresent, unlessMissing } from '../files.ts';
import { isAlive } from '../process-table.ts';
import { statePath, withPrivateParent } from '../state.ts';
import { readJson } from './manifest.ts';

/*
 * A pool holds a repository's trees on one filesystem. An entry's name is its state, and a rename the
 * only way to change it, so nothing is taken twice or used half-made:
 *   work.<pid>.*  belongs to that process    returned.*  left a worktree; not yet proven
 *   ready.*       proven                     trash.*     being deleted
 */
export type SpareState = 'ready' | 'returned';

export interface SpareLabel {
  directory: string;
  manager: ManagerName;
  key: string;
}

export interface Spare extends SpareLabel {
  path: string;
  state: SpareState;
  /** When it joined the pool. */
  since: number;
}

const LABEL_FILE = 'spare.json';
const uniqueName = (prefix: string): string => `${prefix}.${Date.now()}.${randomBytes(4).toString('hex')}`;

export const poolsFolder = (repositoryId: string): string => statePath('spares', repositoryId);

export function poolsOf(repositoryId: string): string[] {
  return listIfPresent(poolsFolder(repositoryId)).map((name) => join(poolsFolder(repositoryId), name));
}

/** The pool from which a rename reaches `root`: in the state directory if possible, else beside `root`. */
export function openPool(repositoryId: string, root: string): string {
  const { dev } = statSync(root);
  const pool = withPrivateParent(join(poolsFolder(repositoryId), String(dev)));
  if (unlessMissing(() => statSync(pool))?.dev === dev) return pool;
  if (lstatIfPresent(pool)?.isSymbolicLink()) rmSync(pool, { force: true });
  const beside = join(dirname(root), `.wt-env-spares-${repositoryId}`);
  // A worktree that is a mount point has nothing beside it; moves from its pool are copies.
  if (statSync(dirname(pool)).dev === dev || statSync(dirname(root)).dev !== dev) {
    mkdirSync(pool, { recursive: true });
    return pool;
  }
  mkdirSync(beside, { recursive: true, mode: 0o700 });
  writeFileSync(join(beside, '.gitignore'), '*\n');
  try {
    symlinkSync(beside, pool);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  }
  return pool;
}

/** The proven ones first, and the newest first among equals. */
export function sparesIn(pool: string): Spare[] {
  return listIfPresent(pool)
    .flatMap((name): Spare[] => {
      const [state, since] = name.split('.');
      if (state !== 'ready' && state !== 'returned') return [];
      const label = readJson<SpareLabel>(join(pool, name, LABEL_FILE));
      return label ? [{ ...label, path: join(pool, name), state, since: Number(since) }] : [];
    })
    .sort((a, b) => a.state.localeCompare(b.state) || b.since - a.since);
}

/** What dead processes left, and deletions that may not have finished. */
export function leftoversIn(pool: string): string[] {
  return listIfPresent(pool)
    .filter((name) => {
      const [state, pid] = name.split('.');
      return state === 'trash' || (state === 'work' && !isAlive(Number(pid)));
    })
    .map((name) => join(pool, name));
}

export function startWork(pool: string): string {
  const work = join(pool, uniqueName(`work.${process.pid}`));
  mkdirSync(work);
  return work;
}

function changeState(entry: string, prefix: string): string | undefined {
  const renamed = join(dirname(entry), uniqueName(prefix));
  return unlessMissing(() => {
    renameSync(entry, renamed);
    return renamed;
  });
}

/** The entry's new path, or `undefined` when another process was first. */
export const claim = (entry: string): string | undefined => changeState(entry, `work.${process.pid}`);

export function publish(work: string, state: SpareState, { directory, manager, key }: SpareLabel): void {
  writeFileSync(join(work, LABEL_FILE), JSON.stringify({ directory, manager, key }));
  changeState(work, state);
}

/** Takes an entry out of use at once, and deletes it in the background. */
export function discard(entry: string): void {
  const trash = existsSync(entry) && changeState(entry, 'trash');
  if (trash) startDetached('rm', ['-rf', '--', trash]);
}
