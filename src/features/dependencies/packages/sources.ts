import { dirname, join } from 'node:path';
import { listIfPresent, lstatIfPresent, readBytes } from '../../../system/files.ts';
import { registeredRoot } from '../../../system/git/worktrees.ts';
import { listAdminDirs } from '../../../system/identity.ts';
import type { Install } from '../installs.ts';
import { VENDORS } from '../vendored/index.ts';
import { linkedOutput, mainDirectory, treeDirectories } from './layout.ts';
import { MANAGERS } from './managers.ts';
import { hasScripts } from './manifest.ts';
import { compareNpmRecord } from './npm-record.ts';
import { projectConfig } from './reuse-key.ts';
import { type CandidateTree, sealedTree } from './verify.ts';

export interface Checkouts {
  root: string;
  source: string;
  commonDir: string | undefined;
}

/** A tree that wt-env sealed with this key in one of the checkouts, a complete one if there is any. */
export function findSealed(
  { root, source, commonDir }: Checkouts,
  install: Install,
  key: string,
): CandidateTree | undefined {
  const siblings = commonDir
    ? listAdminDirs(commonDir).map((adminDir) => registeredRoot(dirname(adminDir)))
    : [];
  const trees = [...new Set([root, source, ...siblings])]
    .flatMap((checkout) => sealedTree(checkout, install, key) ?? [])
    // Oldest first: a new one may still be on its way in, or have scripts to run.
    .sort((a, b) => a.cutoff - b.cutoff);
  return trees.find(({ complete }) => complete) ?? trees[0];
}

/**
 * When unpacking ended and install scripts began, to tell whether `--ignore-scripts` skipped them. npm and Yarn
 * create `.bin` at that moment. pnpm lists the builds that it skipped instead. Infinity means that none ran.
 */
function unpackingEnd(directory: string, { manager }: Install): number | undefined {
  if (manager !== 'pnpm') return lstatIfPresent(join(directory, '.bin'))?.birthtimeMs ?? Infinity;
  return /pendingBuilds"?: \[\]/.test(String(readBytes(join(directory, '.modules.yaml'))))
    ? undefined
    : Infinity;
}

/**
 * The tree that the user installed in the source. Its cutoff is the end of the first install, not of the
 * last: a later `npm install` leaves an edited file as it is. What later installs added is fetched again.
 */
export function findUsersTree({ root, source }: Checkouts, install: Install): CandidateTree | undefined {
  if (linkedOutput(source, install.outputs)) return undefined;
  if (projectConfig(install, source) !== projectConfig(install, root, source)) return undefined;
  const vendor = VENDORS[install.manager];
  if (vendor) return vendor.usersTree(source, root, install);
  const { firstInstall, lockfiles } = MANAGERS[install.manager];
  const marker = firstInstall
    ? lstatIfPresent(join(source, mainDirectory(install), firstInstall))
    : undefined;
  if (!marker?.birthtimeMs) return undefined;
  // A workspace's scripts run before the install ends, and could have patched any package.
  if (install.members.some((member) => hasScripts(join(source, member)))) return undefined;
  // A file that was modified before its creation has been copied, and a copied tree's times prove nothing.
  if (marker.mtimeMs < marker.birthtimeMs) return undefined;
  const unpackedAt = unpackingEnd(join(source, mainDirectory(install)), install);
  const tree = { base: source, origin: source, cutoff: marker.birthtimeMs, sealed: false, unpackedAt };
  if (install.manager === 'npm') {
    const comparison = compareNpmRecord(source, root, install);
    return comparison && { ...tree, ...comparison };
  }
  const lockfileOf = (checkout: string): string =>
    String(readBytes(join(checkout, install.directory, lockfiles[0] ?? '')));
  if (lockfileOf(source) !== lockfileOf(root)) return undefined;
  const isUntouched = (path: string): boolean =>
    (lstatIfPresent(join(source, path))?.ctimeMs ?? 0) <= tree.cutoff;
  const directories = treeDirectories(source, install);
  if (install.manager === 'pnpm') {
    // pnpm does not redo its hoisting when it updates a tree, so only a first install of this lockfile will do.
    const installed = readBytes(join(source, mainDirectory(install), '.pnpm/lock.yaml'));
    const links = directories.flatMap((directory) =>
      listIfPresent(join(source, directory)).flatMap((name) =>
        name.startsWith('.') ? [] : join(directory, name),
      ),
    );
    if (!installed || !lockfileOf(root).endsWith(String(installed)) || !links.every(isUntouched))
      return undefined;
  }
  return { ...tree, stale: [], complete: directories.every(isUntouched) };
}
