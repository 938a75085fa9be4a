import { utimesSync } from 'node:fs';
import { WtEnvError } from '../../shared/errors.ts';
import { exec } from '../exec.ts';
import { withScratch } from '../scratch.ts';

/** `find` reads a tree's times three times as fast as Node does. */
export async function findPaths(base: string, directories: string[], test: string[]): Promise<string[]> {
  const starts = directories.map((directory) => `./${directory}`);
  const { status, stdout, stderr } = await exec('find', [...starts, '(', ...test, ')', '-print0'], {
    cwd: base,
  });
  if (status !== 0) throw new WtEnvError(`Cannot read ${base}: ${stderr.split('\n', 1)[0]}`);
  return stdout.split('\0').flatMap((path) => path.slice(2) || []);
}

/**
 * What changed after `cutoff`, and the absolute links into `origin`. The change time cannot be set back, so
 * it also shows an edit that kept the file's date. Two kinds of file are judged by their date alone: programs,
 * whose mode a manager sets again at every run, and with `sharesStore` the hard links that every other
 * project's install touches.
 */
export async function findChanged(
  base: string,
  directories: string[],
  { cutoff, origin, sharesStore }: { cutoff: number; origin: string; sharesStore: boolean },
): Promise<string[]> {
  return withScratch(async (marker) => {
    // The next millisecond, since the cutoff has lost its nanoseconds.
    utimesSync(marker, new Date(), new Date(Math.floor(cutoff) + 1));
    const touchedByOthers = ['(', '-perm', '-100', ...(sharesStore ? ['-o', '-links', '+1'] : []), ')'];
    return findPaths(base, directories, [
      ...['-newer', marker, '-o', '-cnewer', marker, '!', '(', '-type', 'f', ...touchedByOthers, ')'],
      ...['-o', '-type', 'l', '-lname', `${origin.replace(/[*?[\\]/g, '\\$&')}/*`],
    ]);
  });
}
