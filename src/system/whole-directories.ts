import { dirname, join } from 'node:path';
import { ancestorsOf } from '../shared/paths.ts';
import { entriesOf } from './files.ts';

/** From this many files on, it pays to look for directories that one rename can take away. */
export const MANY_FILES = 500;

/** The outermost directories that hold nothing but these root-relative files. No link is followed. */
export function directoriesHoldingOnly(root: string, files: ReadonlySet<string>): string[] {
  const parents = new Set(
    [...new Set([...files].map(dirname))].flatMap((path) => [...ancestorsOf(path), path]),
  );
  const search = (directory: string): string[] => {
    const found: string[] = [];
    let isWhole = directory !== '.';
    for (const entry of entriesOf(join(root, directory))) {
      const path = directory === '.' ? entry.name : `${directory}/${entry.name}`;
      const inner = entry.isDirectory() && parents.has(path) ? search(path) : [];
      isWhole &&= entry.isDirectory() ? inner[0] === path : files.has(path);
      for (const whole of inner) found.push(whole);
    }
    return isWhole ? [directory] : found;
  };
  return search('.');
}
