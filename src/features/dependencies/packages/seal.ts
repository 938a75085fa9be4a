import { rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../../../shared/digest.ts';
import { listIfPresent, readJson } from '../../../system/files.ts';
import { writeAtomic } from '../../../system/landing.ts';
import type { Install } from '../installs.ts';
import { isGenerated, mainDirectory, treeDirectories } from './layout.ts';

/** A file in the tree that records when wt-env last knew the tree to match its lockfile. It moves with the tree. */
export interface Seal {
  /** See `reuseKey`. */
  key: string;
  /** Whatever changed after this time is not the manager's work. */
  cutoff: number;
  /** The checkout that its absolute paths name. */
  origin: string;
  /** False when packages were taken out, for the manager to put back. */
  complete: boolean;
  /** The files with absolute paths into `origin`. Known once the tree is verified, until the manager runs again. */
  located?: string[] | undefined;
}

interface StoredSeal extends Seal {
  /** A copy of the tree carries the file too, but on another inode. */
  inode: string;
  listing: string;
}

export const SEAL_FILE = '.wt-env.json';

const sealPath = (base: string, install: Install): string => join(base, mainDirectory(install), SEAL_FILE);

const inodeOf = (base: string, install: Install): string =>
  String(statSync(join(base, mainDirectory(install)), { bigint: true, throwIfNoEntry: false })?.ino);

/** A digest of the packages' names, to notice a deleted one. The time of `node_modules` cannot: every new cache changes it. */
export function listingOf(base: string, install: Install): string {
  const paths = treeDirectories(base, install).flatMap((directory) =>
    listIfPresent(join(base, directory))
      .filter((name) => !isGenerated(name))
      .map((name) => `${directory}/${name}`),
  );
  return digest(paths.sort().join('\0'));
}

export function writeSeal(base: string, install: Install, seal: Seal): void {
  const stored: StoredSeal = { ...seal, inode: inodeOf(base, install), listing: listingOf(base, install) };
  writeAtomic(sealPath(base, install), JSON.stringify(stored));
}

export function readSeal(base: string, install: Install): StoredSeal | undefined {
  const seal = readJson<StoredSeal>(sealPath(base, install));
  return seal?.inode === inodeOf(base, install) ? seal : undefined;
}

export function removeSeal(base: string, install: Install): void {
  rmSync(sealPath(base, install), { force: true });
}
