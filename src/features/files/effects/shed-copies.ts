import { cpSync } from 'node:fs';
import { join } from 'node:path';
import type { Journal } from '../../../journal/journal.ts';
import { directoriesHolding, isWithin } from '../../../shared/paths.ts';
import { EXACT_COPY, entriesOf, lstatIfPresent } from '../../../system/files.ts';
import { renameAll } from '../../dependencies/packages/move-tree.ts';
import { discard, openPool, startWork } from '../../dependencies/packages/pool.ts';
import { stampOf } from './copy-file.ts';

/** From this many copies on, it pays to look for directories that one rename can take away. */
export const MANY_COPIES = 500;

/** The outermost directories in which every file is an unedited copy. No link is followed. */
function untouchedDirectories(base: string, stamps: Map<string, unknown>): string[] {
  const parents = directoriesHolding([...stamps.keys()]);
  const isUntouched = (path: string): boolean => {
    const stats = stamps.has(path) && lstatIfPresent(join(base, path));
    return !!stats && stampOf(stats) === stamps.get(path);
  };
  const search = (directory: string): string[] => {
    const found: string[] = [];
    let isWhole = directory !== '.';
    for (const entry of entriesOf(join(base, directory))) {
      const path = join(directory, entry.name);
      const inner = entry.isDirectory() && parents.has(path) ? search(path) : [];
      isWhole &&= entry.isDirectory() ? inner[0] === path : isUntouched(path);
      for (const whole of inner) found.push(whole);
    }
    return isWhole ? [directory] : found;
  };
  return search('.');
}

/** Speeds up teardown: directories that hold only unedited copies are renamed away, and deleted in the background. */
export function shedCopies(journal: Journal, tracked: ReadonlySet<string>): void {
  const { repositoryId, root } = journal.worktree;
  const copies = journal.effectsOf('copy-file').filter(({ path }) => !tracked.has(path));
  if (copies.length < MANY_COPIES) return;
  const stamps = new Map(copies.map((copy) => [copy.path, journal.resultOf(copy)]));
  const ours = new Set(journal.effectsOf('directory').map(({ path }) => path));
  const leaving = untouchedDirectories(root, stamps).filter((path) => ours.has(path));
  if (leaving.length === 0) return;
  let held: string;
  try {
    held = startWork(openPool(repositoryId, root));
    renameAll(root, held, leaving);
  } catch {
    // The disk may be full. The copies are then removed one by one.
    return;
  }
  // Somebody may have saved a file between the look and the rename.
  const confirmed = untouchedDirectories(held, stamps);
  for (const path of leaving.filter((path) => !confirmed.some((whole) => isWithin(whole, path)))) {
    const options = { ...EXACT_COPY, force: false };
    if (lstatIfPresent(join(held, path))) cpSync(join(held, path), join(root, path), options);
  }
  discard(held);
}
