import { readlinkSync } from 'node:fs';
import { dirname, isAbsolute, join, relative, resolve } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { lstatIfPresent, readJson } from '../../../system/files.ts';
import type { Install } from '../installs.ts';
import { listContents, treeDirectories } from './layout.ts';
import { MANAGERS } from './managers.ts';
import { DEPENDENCY_FIELDS, type Dependencies, fitsThisMachine, type Platforms } from './manifest.ts';

interface Entry extends Dependencies, Platforms {
  name?: string;
  link?: boolean;
  version?: string;
  integrity?: string;
  resolved?: string;
  bin?: Record<string, string>;
  optional?: boolean;
}

type Packages = Record<string, Entry>;

/** Longer than one write of the record, and shorter than npm's start. */
const RECORD_WRITE_MS = 100;

const readPackages = (path: string): Packages | undefined =>
  readJson<{ packages?: Packages }>(path)?.packages;

/** The lockfile's packages, if it agrees with the manifests. If not, `npm ci` must be the one to say so. */
function lockedPackages(root: string, install: Install): Packages | undefined {
  const { directory, members } = install;
  const locked = MANAGERS.npm.lockfiles
    .map((file) => readPackages(join(root, directory, file)))
    .find(Boolean);
  const agrees = (path: string): boolean => {
    const manifest = readJson<Dependencies>(join(root, path, 'package.json'));
    const entry = locked?.[relative(directory, path)];
    const same = (field: keyof Dependencies): boolean =>
      isDeepStrictEqual(entry?.[field] ?? {}, manifest?.[field] ?? {});
    return entry !== undefined && DEPENDENCY_FIELDS.every(same);
  };
  return [directory, ...members].every(agrees) ? locked : undefined;
}

function isSame(locked: Entry | undefined, installed: Entry): boolean {
  if (!locked || locked.version !== installed.version) return false;
  if (locked.integrity) return locked.integrity === installed.integrity;
  return locked.resolved === undefined || locked.resolved === installed.resolved;
}

/** npm leaves out another platform's optional packages, and whatever only they need. */
function mayBeAbsent(path: string, entry: Entry): boolean {
  return Boolean(entry.optional) && (!entry.os || !fitsThisMachine(entry) || path.includes('musl'));
}

/** A package's folder and the links to its programs. */
function filesOf(path: string, { bin = {} }: Entry): string[] {
  const beside = path.slice(0, path.lastIndexOf('node_modules/'));
  return [path, ...Object.keys(bin).map((name) => `${beside}node_modules/.bin/${name}`)];
}

/**
 * What lies in the tree and is not what the lockfile has there. `--package-lock-only` rewrites npm's record
 * and installs nothing, so each package's own manifest has to agree too. Paths are the lockfile's.
 */
function unlockedContents(base: string, install: Install, locked: Packages): string[] {
  const project = join(base, install.directory);
  const record = lstatIfPresent(join(project, 'node_modules/.package-lock.json'));
  const isRewritten = !record || record.mtimeMs - record.birthtimeMs > RECORD_WRITE_MS;
  const isLockedPackage = (path: string): boolean => {
    const { name, version, resolved, link } = locked[path] ?? { link: true };
    // A version does not tell one commit or tarball from another.
    if (link || (isRewritten && resolved && !resolved.endsWith(`-${version}.tgz`))) return false;
    const manifest = readJson<Entry>(join(project, path, 'package.json'));
    const expectedName = name ?? path.slice(path.lastIndexOf('node_modules/') + 'node_modules/'.length);
    return (
      manifest?.name === expectedName &&
      manifest.version?.replace(/^[v=]|\+.*/g, '') === version?.split('+')[0]
    );
  };
  const programs = new Set(
    Object.entries(locked).flatMap(([path, entry]) =>
      filesOf(path, entry.link ? (locked[entry.resolved ?? ''] ?? {}) : entry).slice(1),
    ),
  );
  const isLockedLink = (path: string): boolean => {
    const { link, resolved = '' } = locked[path] ?? {};
    const target = (): string => resolve(project, dirname(path), readlinkSync(join(project, path)));
    return link ? target() === resolve(project, resolved) : programs.has(path);
  };
  const { packages, links } = listContents(base, treeDirectories(base, install));
  const inLockfile = (paths: string[]): string[] => paths.map((path) => relative(install.directory, path));
  return [
    ...inLockfile(packages).filter((path) => !isLockedPackage(path)),
    ...inLockfile(links).filter((path) => !isLockedLink(path)),
  ];
}

/** Compares the tree in `base`, and npm's record of it, with the lockfile in `root`. */
export function compareNpmRecord(
  base: string,
  root: string,
  install: Install,
): { stale: string[]; complete: boolean } | undefined {
  const { directory } = install;
  const locked = lockedPackages(root, install);
  const installed = readPackages(join(base, directory, 'node_modules/.package-lock.json'));
  if (!locked || !installed) return undefined;
  const inTree = (packages: Packages): [string, Entry][] =>
    Object.entries(packages).filter(([path]) => path.includes('node_modules/'));
  // A linked folder that is no workspace has a `node_modules` which is not part of the tree.
  const isElsewhere = ([path]: [string, Entry]): boolean =>
    isAbsolute(path) ||
    path.split('/').includes('..') ||
    !install.outputs.includes(join(directory, path.slice(0, path.indexOf('node_modules/')), 'node_modules'));
  const misrecorded = inTree(installed)
    .filter((item) => !isElsewhere(item) && !isSame(locked[item[0]], item[1]))
    .map(([path]) => path);
  const stale = [...misrecorded, ...unlockedContents(base, install, locked)].map((path) =>
    join(directory, path),
  );
  const isPresent = (item: [string, Entry]): boolean =>
    !isElsewhere(item) &&
    item[0] in installed &&
    filesOf(...item).every((file) => lstatIfPresent(join(base, directory, file)));
  const complete = inTree(locked).every((item) => isPresent(item) || mayBeAbsent(...item));
  return { stale, complete: complete && stale.length === 0 };
}
