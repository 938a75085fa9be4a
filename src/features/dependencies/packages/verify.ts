import { existsSync, rmSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { isWithin } from '../../../shared/paths.ts';
import { linkedAncestor } from '../../../system/containment.ts';
import { listIfPresent } from '../../../system/files.ts';
import type { Install } from '../installs.ts';
import { VENDORS } from '../vendored/index.ts';
import { inspectPackages, isBoundLink, type Provenance } from './bound-packages.ts';
import { type Entry, findTouched, hasChanged, isProgram } from './changed-files.ts';
import { isGenerated, keyFilesOf, listContents, treeDirectories, unitOf } from './layout.ts';
import { listingOf, readSeal, SEAL_FILE, writeSeal } from './seal.ts';

/** A tree that may be reused, and what is believed about it until `verifyTree` has checked. */
export interface CandidateTree extends Provenance {
  /** The checkout or pool entry that holds it. */
  base: string;
  /** When its install ended. */
  cutoff: number;
  /** Whether it has all of the lockfile's packages. */
  complete: boolean;
  /** Packages that the lockfile does not ask for. */
  stale: string[];
  /** See `Seal`. Set when an earlier check has read the packages already. */
  located?: string[] | undefined;
  /** For a tree whose packages each have an end of their own. `cutoff` is then the earliest. */
  isChanged?(entry: Entry): boolean;
}

/** What differs between the layouts of trees. */
export interface TreeRules {
  /** The files with absolute paths, the packages with install scripts, and what works only where it was installed. */
  readPackages(
    tree: CandidateTree,
    install: Install,
  ): { located: string[]; scripted: string[]; bound: string[] };
  /** What must go, for the manager to put it back, when `path` has changed. `undefined` if the change is no fault. */
  unitsOf(base: string, install: Install, path: string): string[] | undefined;
  /** What lies in a tree without being part of it, such as caches. */
  extrasOf(base: string, install: Install): string[];
  /** The paths whose absence shows that a package is gone. */
  keyFilesOf(base: string, install: Install): string[];
}

const NODE_RULES: TreeRules = {
  readPackages(tree, install) {
    const { packages, located } = listContents(tree.base, treeDirectories(tree.base, install));
    return { located, ...inspectPackages(tree.base, packages, tree) };
  },
  unitsOf(base, _install, path) {
    // pnpm hoists only the packages that it adds, so it would not put these links back.
    if (path.includes('/.pnpm/node_modules'))
      throw new Error(`${join(base, path)} has changed since its install.`);
    const directory = path.slice(0, path.indexOf('node_modules/') + 'node_modules'.length);
    const unit = unitOf(directory, path);
    // The manager rewrites its records at every run, and caches are extras.
    const isHidden = unit && dirname(unit) === directory && basename(unit).startsWith('.');
    if (isHidden || unit?.endsWith('/.pnpm/lock.yaml')) return undefined;
    return unit ? [unit] : [];
  },
  extrasOf: (base, install) =>
    treeDirectories(base, install).flatMap((directory) =>
      listIfPresent(join(base, directory))
        .filter(isGenerated)
        .map((name) => join(directory, name)),
    ),
  keyFilesOf,
};

export const rulesOf = ({ manager }: Install): TreeRules => VENDORS[manager] ?? NODE_RULES;

interface Findings {
  origin: string;
  /** What must not reach another worktree. */
  rejected: string[];
  complete: boolean;
  located: string[];
}

export function sealedTree(base: string, install: Install, key: string): CandidateTree | undefined {
  const seal = readSeal(base, install);
  if (seal?.key !== key) return undefined;
  const complete = seal.complete && seal.listing === listingOf(base, install);
  const { origin, cutoff, located } = seal;
  return { base, origin, cutoff, located, sealed: true, complete, stale: [] };
}

/**
 * Between unpacking and its end, an install writes only in packages that have scripts. Any other write then
 * may be an edit between an aborted install and the one that finished it, so the cutoff proves nothing.
 */
function refuseInterrupted(tree: CandidateTree, touched: Entry[], scripted: string[]): void {
  const { base, cutoff, unpackedAt = cutoff } = tree;
  const stray = touched.find(
    ({ path, stats }) =>
      stats.isFile() &&
      !isProgram(stats) &&
      hasChanged(stats, unpackedAt, false) &&
      !hasChanged(stats, cutoff, false) &&
      !path.includes('node_modules/.') &&
      !scripted.some((directory) => isWithin(directory, path)),
  );
  if (stray) throw new Error(`${join(base, stray.path)} changed before its install had ended.`);
}

/** Looks at every file of a tree for what the manager did not put there. Changes nothing. */
export async function verifyTree(tree: CandidateTree, install: Install): Promise<Findings> {
  const { base, origin, cutoff, sealed, unpackedAt = cutoff } = tree;
  const directories = treeDirectories(base, install);
  const isFirstCheck = !tree.located;
  const rules = rulesOf(install);
  const readPackages = async () =>
    tree.located ? { located: tree.located, scripted: [], bound: [] } : rules.readPackages(tree, install);
  const [touched, { located, scripted, bound }] = await Promise.all([
    findTouched(base, directories, Math.min(cutoff, unpackedAt), isFirstCheck),
    readPackages(),
  ]);
  refuseInterrupted(tree, touched, scripted);
  const sharesStore = !sealed && install.manager === 'pnpm';
  const changed = touched
    .filter(
      (entry) =>
        (tree.isChanged?.(entry) ?? hasChanged(entry.stats, cutoff, sharesStore)) ||
        isBoundLink(base, entry, origin),
    )
    .map(({ path }) => path);
  const tops = new Set(directories);
  const rejected = new Set(tree.stale);
  let complete = tree.complete && rejected.size === 0;
  for (const path of [...changed, ...bound]) {
    const isBeside = tops.has(path) || basename(path) === SEAL_FILE;
    const units = isBeside ? undefined : rules.unitsOf(base, install, path);
    for (const unit of units ?? []) rejected.add(unit);
    if (units) complete = false;
  }
  return { origin, rejected: [...rejected, ...rules.extrasOf(base, install)], complete, located };
}

/** Takes the rejected parts out of a verified tree, or of a copy made before the check, and seals the rest. */
export function keepVerified(base: string, install: Install, key: string, findings: Findings): void {
  const { origin, complete, rejected } = findings;
  for (const path of rejected) {
    // Where a link has replaced a folder, the link goes and not what it leads to.
    rmSync(join(base, linkedAncestor(base, path) ?? path), { recursive: true, force: true });
  }
  const located = findings.located.filter((path) => existsSync(join(base, path)));
  writeSeal(base, install, { key, origin, complete, located, cutoff: Date.now() });
}
