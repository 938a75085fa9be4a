import { join } from 'node:path';
import { ancestorsOf } from '../../../shared/paths.ts';
import { lstatIfPresent } from '../../../system/files.ts';

/** What `down` may remove. */
export interface Ownership {
  /** The outputs that were not there before us. */
  made: string[];
  /** Their parent directories that were not there either, outermost first. */
  parents: string[];
}

export const NOTHING_OWNED: Ownership = { made: [], parents: [] };

/** Adds the outputs that are absent now, just before something may create them. */
export function withAbsent(root: string, { made, parents }: Ownership, outputs: string[]): Ownership {
  const add = (known: string[], paths: string[]): string[] => [
    ...new Set([...known, ...paths.filter((path) => !lstatIfPresent(join(root, path)))]),
  ];
  return { made: add(made, outputs), parents: add(parents, outputs.flatMap(ancestorsOf)) };
}

/**
 * Gives up what the install did not create after all, so that a `.venv` or `vendor` which the user makes
 * later stays. A workspace's `node_modules` may appear with its first cache, and is part of the tree.
 */
export function withoutAbsent(root: string, { made, parents }: Ownership): Ownership {
  const isOurs = (path: string): boolean =>
    path.endsWith('/node_modules') || !!lstatIfPresent(join(root, path));
  return { made: made.filter(isOurs), parents: parents.filter(isOurs) };
}
