import { type Stats, utimesSync } from 'node:fs';
import { WtEnvError } from '../../../shared/errors.ts';
import { exec } from '../../../system/exec.ts';
import { lstatIfPresent } from '../../../system/files.ts';
import { withScratch } from '../../../system/scratch.ts';

export interface Entry {
  path: string;
  stats: Stats;
}

/**
 * The entries that may pass `test`; the caller decides from their stats. `find` only narrows the list, three
 * times as fast as Node could. BusyBox's lacks some tests, and then lists everything.
 */
export async function findEntries(base: string, directories: string[], test: string[]): Promise<Entry[]> {
  if (directories.length === 0) return [];
  const starts = directories.map((directory) => `./${directory}`);
  let found = await exec('find', [...starts, '(', ...test, ')', '-print0'], { cwd: base });
  if (found.status !== 0) found = await exec('find', [...starts, '-print0'], { cwd: base });
  if (found.status !== 0) throw new WtEnvError(`Cannot read ${base}: ${found.stderr.split('\n', 1)[0]}`);
  return found.stdout.split('\0').flatMap((line) => {
    const stats = line && lstatIfPresent(`${base}/${line}`);
    return stats ? { path: line.slice(2), stats } : [];
  });
}

/** How long a package may take to unpack. Of the user's own installs, only the last one's end is known. */
export const UNPACKING_MS = 30_000;

/** Rounds up, because a stored time is less precise than a file's. */
const justAfter = (cutoff: number): number => Math.floor(cutoff) + 1;

/** The entries that may have changed after `cutoff`, and with `andLinks` every link. */
export function findTouched(
  base: string,
  directories: string[],
  cutoff: number,
  andLinks = false,
): Promise<Entry[]> {
  return withScratch(async (marker) => {
    utimesSync(marker, new Date(), new Date(justAfter(cutoff)));
    return findEntries(base, directories, ['-cnewer', marker, ...(andLinks ? ['-o', '-type', 'l'] : [])]);
  });
}

export const isProgram = (stats: Stats): boolean => stats.isFile() && (stats.mode & 0o100) !== 0;

/**
 * Goes by ctime, which cannot be set back, and so also shows an edit that kept the mtime. Two kinds of file need
 * a newer mtime too: executables, whose mode a manager sets at every run, and with `sharesStore` the hard links
 * that other projects' installs touch.
 */
export function hasChanged(stats: Stats, cutoff: number, sharesStore: boolean): boolean {
  const isTouchedByOthers = isProgram(stats) || (sharesStore && stats.isFile() && stats.nlink > 1);
  return stats.ctimeMs > justAfter(cutoff) && (!isTouchedByOthers || stats.mtimeMs > justAfter(cutoff));
}
