import { type BigIntStats, statSync } from 'node:fs';
import { homedir } from 'node:os';
import type { PathContext } from '../plan/paths.ts';

function statIfReadable(path: string): BigIntStats | undefined {
  try {
    return statSync(path, { bigint: true, throwIfNoEntry: false });
  } catch {
    // The text of any variable is tried as a path, and may be too long or unreadable.
    return undefined;
  }
}

export function pathContext(
  root: string,
  source: string,
  linked: string[],
  arriving: string[] = [],
): PathContext {
  const seen = new Map<string, BigIntStats | undefined>();
  const stat = (path: string): BigIntStats | undefined =>
    (seen.has(path) ? seen : seen.set(path, statIfReadable(path))).get(path);
  return {
    root,
    source,
    home: homedir(),
    linked,
    arriving,
    kindOf: (path) => stat(path) && (stat(path)?.isDirectory() ? 'directory' : 'file'),
    isSource: (path) => stat(path)?.ino === stat(source)?.ino && stat(path)?.dev === stat(source)?.dev,
  };
}
