import { readFileSync, statSync } from 'node:fs';
import { dirname, join, resolve } from 'node:path';
import { orNothing } from '../../shared/or-nothing.ts';
import { isWithin } from '../../shared/paths.ts';

export interface NearestCheckout {
  root: string;
  gitDir: string;
  /** Differs from `gitDir` in a linked worktree alone: a submodule has a `.git` file too. */
  commonDir: string;
}

const statsOf = (path: string) => statSync(path, { throwIfNoEntry: false });
const lineOf = (file: string): string => readFileSync(file, 'utf8').replace(/\r?\n$/, '');

/** Most hook runs have nothing to do, and this tells so without starting git or loading the rest of wt-env. */
export function nearestCheckout(root: string): NearestCheckout | undefined {
  const marker = join(root, '.git');
  const stats = statsOf(marker);
  if (!stats) return root === dirname(root) ? undefined : nearestCheckout(dirname(root));
  const gitDir = stats.isFile() ? resolve(root, lineOf(marker).replace(/^gitdir: /, '')) : marker;
  const pointer = join(gitDir, 'commondir');
  return { root, gitDir, commonDir: statsOf(pointer) ? resolve(gitDir, lineOf(pointer)) : gitDir };
}

/** A checkout that is nested in this one is another. A submodule is not. */
export function isInThisCheckout(root: string, directory: string | undefined): boolean {
  if (directory === undefined || !isWithin(root, directory)) return false;
  const nearest = orNothing(() => nearestCheckout(directory));
  return !nearest || nearest.gitDir === nearest.commonDir || isWithin(nearest.root, root);
}
