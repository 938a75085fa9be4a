import { existsSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { Install } from '../../shared/installs.ts';
import { linkedAncestor } from '../containment.ts';
import { listIfPresent } from '../files.ts';
import { findBoundPackages } from './bound-packages.ts';
import { findChanged } from './changed-files.ts';
import { isGenerated, listContents, treeDirectories, unitOf } from './layout.ts';
import { hasSealedListing, readSeal, writeSeal } from './seal.ts';

/** A tree, and what is claimed of it. */
export interface TreeClaim {
  base: string;
  /** The checkout in which it was installed. */
  origin: string;
  cutoff: number;
  /** Whether wt-env made it, with this machine's Node and no links to a store. */
  sealed: boolean;
  /** Whether it has all of the lockfile's packages. */
  complete: boolean;
  /** Packages that the lockfile does not ask for. */
  stale: string[];
  /** From an earlier survey, which has read the packages already. */
  located?: string[] | undefined;
}

export interface Findings {
  origin: string;
  /** What must not reach another worktree. */
  rejected: string[];
  complete: boolean;
  located: string[];
}

export function sealedClaim(base: string, install: Install, key: string): TreeClaim | undefined {
  const seal = readSeal(base, install);
  if (seal?.key !== key) return undefined;
  const complete = seal.complete && hasSealedListing(base, install, seal);
  const { origin, cutoff, located } = seal;
  return { base, origin, cutoff, located, sealed: true, complete, stale: [] };
}

/** Checks a claim against every file of the tree. Changes nothing. */
export async function survey(claim: TreeClaim, install: Install): Promise<Findings> {
  const { base, origin, cutoff, sealed } = claim;
  const directories = treeDirectories(base, install);
  const inspectPackages = async (): Promise<{ located: string[]; bound: string[] }> => {
    if (claim.located) return { located: claim.located, bound: [] };
    const { packages, located } = listContents(base, directories);
    return { located, bound: await findBoundPackages(base, packages, { origin, anyMachine: !sealed }) };
  };
  const [changed, { located, bound }] = await Promise.all([
    findChanged(base, directories, { cutoff, origin, sharesStore: !sealed && install.manager === 'pnpm' }),
    inspectPackages(),
  ]);
  const tops = new Set(directories);
  const rejected = new Set(claim.stale);
  let complete = claim.complete && rejected.size === 0;
  for (const path of [...changed, ...bound]) {
    if (tops.has(path)) continue;
    const directory = path.slice(0, path.indexOf('node_modules/') + 'node_modules'.length);
    const unit = unitOf(directory, path);
    // The manager rewrites its records at every run, and caches are rejected below.
    if (unit && (basename(unit).startsWith('.') || unit.endsWith('/.pnpm/lock.yaml'))) continue;
    if (unit) rejected.add(unit);
    complete = false;
  }
  const generated = directories.flatMap((directory) =>
    listIfPresent(join(base, directory))
      .filter(isGenerated)
      .map((name) => join(directory, name)),
  );
  return {
    origin,
    rejected: [...rejected, ...generated],
    complete,
    located,
  };
}

/** Takes the rejected parts out of a surveyed tree, or of a copy made before the survey, and seals the rest. */
export function keepProven(base: string, install: Install, key: string, findings: Findings): void {
  const { origin, complete, rejected } = findings;
  for (const path of rejected) {
    // Where a link has replaced a folder, the link goes and not what it leads to.
    rmSync(join(base, linkedAncestor(base, path) ?? path), { recursive: true, force: true });
  }
  const located = findings.located.filter((path) => existsSync(join(base, path)));
  writeSeal(base, install, { key, origin, complete, located, cutoff: Date.now() });
}
