import { lstatSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';

/** Equal for two names that are one file on a disk that ignores case, as a Mac's does. */
export const foldCase = (name: string): string => name.normalize('NFC').toLowerCase();

const otherCase = (name: string): string =>
  name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase();
const twinOf = (path: string): string => join(dirname(path), otherCase(basename(path)));
const inodeOf = (path: string): bigint | undefined =>
  lstatSync(path, { bigint: true, throwIfNoEntry: false })?.ino;

/** Whether the disk ignores case, judged by an existing file whose name has letters. */
export function ignoresCase(path: string): boolean {
  const twin = inodeOf(twinOf(path));
  return twin !== undefined && twin === inodeOf(path);
}

/** An existing path without links, as the disk spells it. Apple's `realpath` does this; Linux's, as under WSL, does not. */
export function diskSpelling(path: string): string {
  const [parent, name, twin] = [dirname(path), basename(path), twinOf(path)];
  if (name === '') return path;
  if (twin === path) return join(diskSpelling(parent), name);
  if (!ignoresCase(path) || realpathSync.native(twin) === path) return path;
  const entries = readdirSync(parent);
  const entry = entries.includes(name) ? name : entries.find((other) => foldCase(other) === foldCase(name));
  return join(diskSpelling(parent), entry ?? name);
}
