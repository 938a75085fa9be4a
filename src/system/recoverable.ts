import { cpSync, lstatSync, mkdirSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { errorCode } from '../shared/errors.ts';
import { listIfPresent } from './files.ts';
import { statePath } from './state.ts';

export const RECOVERABLE_DAYS = 7;

/** Sockets and pipes, such as a dev server leaves, hold nothing and cannot be copied. */
function holdsData(path: string): boolean {
  const stats = lstatSync(path);
  return stats.isFile() || stats.isDirectory() || stats.isSymbolicLink();
}

/** Gives whether it was moved. Between filesystems it is copied, and the original goes with the worktree. */
function moveOrCopy(from: string, to: string): boolean {
  mkdirSync(dirname(to), { recursive: true, mode: 0o700 });
  try {
    renameSync(from, to);
    return true;
  } catch (error) {
    // Moving a directory takes the right to write to it, which a copy does without.
    if (errorCode(error) !== 'EXDEV' && errorCode(error) !== 'EACCES') throw error;
    cpSync(from, to, {
      recursive: true,
      verbatimSymlinks: true,
      preserveTimestamps: true,
      filter: holdsData,
    });
    return false;
  }
}

/**
 * Moves root-relative paths out of a worktree, then calls `dispose` to remove it. If either fails, every
 * file is back in its place. Gives the folder that has them.
 */
export function keepRecoverable(root: string, paths: string[], name: string, dispose: () => void): string {
  // The time leads the name, because copying and browsing both change a folder's own times.
  const folder = statePath(
    'removed',
    `${Date.now()}-${name.replace(/[^\w.-]/g, '_').slice(0, 60)}-${process.pid}`,
  );
  const moved: string[] = [];
  try {
    for (const path of paths.map((entry) => entry.replace(/\/$/, '')))
      if (moveOrCopy(join(root, path), join(folder, path))) moved.push(path);
    dispose();
  } catch (error) {
    for (const path of moved.reverse()) renameSync(join(folder, path), join(root, path));
    rmSync(folder, { recursive: true, force: true });
    throw error;
  }
  return folder;
}

export function expiredRecoverable(): string[] {
  const oldest = Date.now() - RECOVERABLE_DAYS * 24 * 60 * 60 * 1000;
  return listIfPresent(statePath('removed'))
    .filter((name) => Number(name.match(/^(\d{13})-/)?.[1]) < oldest)
    .map((name) => statePath('removed', name));
}
