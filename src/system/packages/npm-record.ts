import { isAbsolute, join, relative } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Install } from '../../shared/installs.ts';
import { lstatIfPresent, readJson } from '../files.ts';
import { MANAGERS } from './managers.ts';
import { DEPENDENCY_FIELDS, type Dependencies, fitsThisMachine, type Platforms } from './manifest.ts';

interface Entry extends Dependencies, Platforms {
  version?: string;
  integrity?: string;
  resolved?: string;
  bin?: Record<string, string>;
  optional?: boolean;
}

type Packages = Record<string, Entry>;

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

/** Compares npm's record of the tree in `base` with the lockfile in `root`. */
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
  const stale = inTree(installed)
    .filter((item) => !isElsewhere(item) && !isSame(locked[item[0]], item[1]))
    .map(([path]) => join(directory, path));
  const isPresent = (item: [string, Entry]): boolean =>
    !isElsewhere(item) &&
    item[0] in installed &&
    filesOf(...item).every((file) => lstatIfPresent(join(base, directory, file)));
  const complete = inTree(locked).every((item) => isPresent(item) || mayBeAbsent(...item));
  return { stale, complete: complete && stale.length === 0 };
}
