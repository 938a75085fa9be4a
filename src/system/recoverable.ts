import { cpSync, mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { errorCode } from '../shared/errors.ts';
import { listIfPresent } from './files.ts';
import { statePath } from './state.ts';

export const RECOVERABLE_DAYS = 7;

/** Moves root-relative paths out of a worktree that is about to go. Gives the folder that now has them. */
export function keepRecoverable(root: string, paths: string[], name: string): string {
  // The time leads the name, because copying and browsing both change a folder's own times.
  const folder = statePath(
    'removed',
    `${Date.now()}-${name.replace(/[^\w.-]/g, '_').slice(0, 60)}-${process.pid}`,
  );
  for (const path of paths.map((entry) => entry.replace(/\/$/, ''))) {
    const [from, to] = [join(root, path), join(folder, path)];
    mkdirSync(dirname(to), { recursive: true, mode: 0o700 });
    try {
      renameSync(from, to);
    } catch (error) {
      if (errorCode(error) !== 'EXDEV') throw error;
      cpSync(from, to, { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
    }
  }
  return folder;
}

export function expiredRecoverable(): string[] {
  const oldest = Date.now() - RECOVERABLE_DAYS * 24 * 60 * 60 * 1000;
  return listIfPresent(statePath('removed'))
    .filter((name) => Number(name.match(/^(\d{13})-/)?.[1]) < oldest)
    .map((name) => statePath('removed', name));
}
