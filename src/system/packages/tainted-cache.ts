import { lstatSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Install } from '../../shared/installs.ts';
import { lstatIfPresent } from '../files.ts';
import { findPaths } from './changed-files.ts';

/**
 * Whether a file was edited in the source through a hard link to the manager's cache, which would then hand
 * the edit to every install. An untouched file is older than the folder that it was linked into.
 */
export async function isCacheTainted(source: string, install: Install): Promise<boolean> {
  const directories = install.outputs.filter((path) => lstatIfPresent(join(source, path))?.isDirectory());
  if (directories.length === 0) return false;
  const births = new Map<string, number>();
  const birthOf = (directory: string): number => {
    if (!births.has(directory)) births.set(directory, lstatSync(directory).birthtimeMs);
    return births.get(directory) || Number.POSITIVE_INFINITY;
  };
  const linked = await findPaths(source, directories, ['-type', 'f', '-links', '+1']);
  return linked.some((path) => lstatSync(join(source, path)).mtimeMs > birthOf(dirname(join(source, path))));
}
