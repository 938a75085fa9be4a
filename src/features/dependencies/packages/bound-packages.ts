import { existsSync, lstatSync, readlinkSync } from 'node:fs';
import { dirname, isAbsolute, join } from 'node:path';
import { isInside } from '../../../shared/paths.ts';
import { entriesOf, listIfPresent, readBytes, readJson } from '../../../system/files.ts';
import { type Entry, isProgram } from './changed-files.ts';
import { fitsThisMachine, type Manifest } from './manifest.ts';

/* A bound package or link works only in the checkout, or with the Node, in which it was installed. */

/** Their install scripts read the project's source, which differs from branch to branch. */
const GENERATORS = ['@prisma/client', 'msw'];

// A compiler's leftovers name the checkout too, but nothing reads them.
const LOADED_FILE = /\.([cm]?js|json|txt|sh)$/;

function isBuiltForAnotherNode(directory: string): boolean {
  const release = join(directory, 'build/Release');
  return listIfPresent(release)
    .filter((name) => name.endsWith('.node'))
    .some((name) => {
      const addon = readBytes(join(release, name))?.toString('latin1') ?? '';
      const abi = addon.match(/node_register_module_v(\d+)/)?.[1] ?? process.versions.modules;
      return (
        abi !== process.versions.modules || addon.startsWith('\x7fELF') !== (process.platform === 'linux')
      );
    });
}

/** A package's own files, without those of its dependencies. */
export function filesIn(directory: string): string[] {
  return entriesOf(directory).flatMap((entry) => {
    const path = `${directory}/${entry.name}`;
    if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : filesIn(path);
    return entry.isFile() ? path : [];
  });
}

/** Whether an install script wrote the file. The manager touches executables too, but makes no addon or hard link. */
function isWrittenByScript(file: string, unpackedAt: number): boolean {
  const stats = lstatSync(file);
  return stats.ctimeMs > unpackedAt && (!isProgram(stats) || stats.nlink > 1 || file.endsWith('.node'));
}

export interface Provenance {
  /** The checkout in which the tree was installed. */
  origin: string;
  /** Whether wt-env installed it. Otherwise it may come from a container or another Node. */
  sealed: boolean;
  /** Set when install scripts may have been skipped. Only what was written after this time shows that one ran. */
  unpackedAt?: number | undefined;
}

/** Gives the packages that have install scripts, and those that must be installed again in another checkout. */
export function inspectPackages(
  base: string,
  packages: string[],
  { origin, sealed, unpackedAt }: Provenance,
): { scripted: string[]; bound: string[] } {
  const scripted: string[] = [];
  const bound = packages.filter((path) => {
    const directory = join(base, path);
    const manifest = readJson<Manifest>(join(directory, 'package.json')) ?? {};
    const { preinstall, install, postinstall } = manifest.scripts ?? {};
    const hasScript = preinstall || install || postinstall || existsSync(join(directory, 'binding.gyp'));
    if (hasScript) scripted.push(path);
    if (!sealed && (!fitsThisMachine(manifest) || isBuiltForAnotherNode(directory))) return true;
    if (!hasScript) return false;
    const files = filesIn(directory);
    return (
      GENERATORS.includes(String(manifest.name)) ||
      (unpackedAt !== undefined && !files.some((file) => isWrittenByScript(file, unpackedAt))) ||
      files.some((file) => LOADED_FILE.test(file) && readBytes(file)?.includes(origin))
    );
  });
  return { scripted, bound };
}

/** An absolute link into the checkout, or a relative one out of it, leads somewhere else in a copy. */
export function isBoundLink(base: string, { path, stats }: Entry, origin: string): boolean {
  if (!stats.isSymbolicLink()) return false;
  const target = readlinkSync(join(base, path));
  return isAbsolute(target) ? isInside(origin, target) : join(dirname(path), target).startsWith('../');
}
