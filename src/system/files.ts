import { createHash } from 'node:crypto';
import {
  chmodSync,
  lstatSync,
  readdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmdirSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, isAbsolute, join, relative } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { errorCode, UsageError, WtEnvError } from '../shared/errors.ts';

/** `undefined` when the path does not exist. Any other failure is no proof of absence, and throws. */
export function unlessMissing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

export function lstatIfPresent(path: string): Stats | undefined {
  return unlessMissing(() => lstatSync(path, { throwIfNoEntry: false }));
}

export function listIfPresent(directory: string): string[] {
  return unlessMissing(() => readdirSync(directory)) ?? [];
}

export function withinLimit(path: string, size: number, maxBytes: number): void {
  if (size <= maxBytes) return;
  throw new UsageError(`${path} has ${size} bytes; the limit for this file is ${maxBytes}.`, {
    hint: 'Make the file smaller, then run the command again.',
  });
}

/** An absolute path with its links resolved, as far as it exists. */
export function realPath(path: string): string {
  return unlessMissing(() => realpathSync(path)) ?? join(realPath(dirname(path)), basename(path));
}

/** The bytes of a regular file. A pipe or device, which a read could hang on, counts as absent. */
export function readBytes(path: string, maxBytes = Number.POSITIVE_INFINITY): Buffer | undefined {
  const stats = unlessMissing(() => statSync(path, { throwIfNoEntry: false }));
  if (!stats?.isFile()) return undefined;
  withinLimit(path, stats.size, maxBytes);
  return unlessMissing(() => readFileSync(path));
}

/** A UTF-8 file's text, without its byte order mark. */
export function readText(path: string, maxBytes?: number): string | undefined {
  const bytes = readBytes(path, maxBytes);
  return bytes && new TextDecoder().decode(refuseUtf16(bytes, path));
}

export function refuseUtf16(bytes: Buffer, path: string): Buffer {
  if (!bytes.includes(0)) return bytes;
  throw new UsageError(`${path} is not UTF-8 text: it holds NUL bytes, as UTF-16 does.`, {
    hint: 'Save it as UTF-8, then run the command again.',
  });
}

/** Readers see the old content or the new. Without `mode`, an existing file keeps its own. */
export function writeAtomic(path: string, data: string | Buffer, mode?: number): void {
  writeFileAtomic.sync(path, data, { mode, fsync: false });
}

export function digest(data: string | Buffer): string {
  return createHash('sha256').update(data).digest('hex').slice(0, 32);
}

export function isInside(directory: string, path: string): boolean {
  const way = relative(directory, path);
  return way !== '..' && !way.startsWith('../') && !isAbsolute(way);
}

/** The directories above a root-relative path, outermost first. */
export function ancestorsOf(path: string): string[] {
  const parent = dirname(path);
  return parent === '.' || parent === '/' ? [] : [...ancestorsOf(parent), parent];
}

export function linkedAncestor(root: string, path: string): string | undefined {
  return ancestorsOf(path).find((directory) => lstatIfPresent(join(root, directory))?.isSymbolicLink());
}

/** The absolute form of a root-relative path, once it is sure that a write there stays in `root`. */
export function containedPath(root: string, path: string): string {
  const absolute = join(root, path);
  const link = linkedAncestor(root, path);
  if (link === undefined && isInside(root, absolute)) return absolute;
  throw new WtEnvError(`${path} leaves the worktree${link ? ` through the link ${link}` : ''}.`, {
    hint: 'wt-env writes nothing outside the worktree. Remove the link or the entry, then run: wt-env up',
  });
}

/** Removes those of the directories that are empty, given outermost first. */
export function removeEmptyDirectories(directories: string[]): void {
  for (const directory of directories.toReversed()) {
    try {
      rmdirSync(directory);
    } catch (error) {
      if (errorCode(error) !== 'ENOENT') return;
    }
  }
}

/** Like `containedPath`, for teardown: what now lies behind a link is not what we made. */
export function ownPath(root: string, path: string): string | undefined {
  return linkedAncestor(root, path) === undefined ? join(root, path) : undefined;
}

/** Where a file is written before it lands. The name is fixed, so teardown finds what a crash left. */
export const landingPath = (path: string): string =>
  join(dirname(path), `.wt-env-${digest(basename(path)).slice(0, 12)}.tmp`);

/** Writes a file in one step, in place of a link rather than through it. One process at a time may. */
export function landFile(path: string, data: string | Buffer, mode: number, { flush = false } = {}): void {
  const landing = landingPath(path);
  rmSync(landing, { force: true });
  try {
    writeFileSync(landing, data, { flag: 'wx', mode: 0o600, flush });
    chmodSync(landing, mode);
    renameSync(landing, path);
  } catch (error) {
    rmSync(landing, { force: true });
    throw error;
  }
}
