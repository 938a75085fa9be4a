import { constants, copyFileSync, lstatSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Install } from '../installs.ts';
import { type Entry, findEntries } from './changed-files.ts';
import { packageDirectories } from './layout.ts';

async function findHardLinks(base: string, install: Install): Promise<Entry[]> {
  const directories = packageDirectories(base, install.outputs);
  const entries = await findEntries(base, directories, ['-type', 'f', '-links', '+1']);
  return entries.filter(({ stats }) => stats.isFile() && stats.nlink > 1);
}

/**
 * Whether a file was edited in the source through a hard link to the manager's cache, which would then hand
 * the edit to every install. An untouched file is older than the folder that it was linked into.
 */
export async function isCacheEdited(source: string, install: Install): Promise<boolean> {
  const births = new Map<string, number>();
  const birthOf = (directory: string): number => {
    if (!births.has(directory)) births.set(directory, lstatSync(directory).birthtimeMs);
    return births.get(directory) || Number.POSITIVE_INFINITY;
  };
  const linked = await findHardLinks(source, install);
  return linked.some(({ path, stats }) => stats.mtimeMs > birthOf(dirname(join(source, path))));
}

/** Replaces hard links to a store with copies. A manager that has renamed our flag ignores it without a word. */
export async function unshareFiles(root: string, install: Install): Promise<void> {
  const linked = await findHardLinks(root, install);
  const namesInTree = new Map<number, number>();
  for (const { stats } of linked) namesInTree.set(stats.ino, (namesInTree.get(stats.ino) ?? 0) + 1);
  for (const { path, stats } of linked) {
    if (namesInTree.get(stats.ino) === stats.nlink) continue;
    const file = join(root, path);
    copyFileSync(file, `${file}.wt-env`, constants.COPYFILE_FICLONE);
    renameSync(`${file}.wt-env`, file);
  }
}
