import { existsSync } from 'node:fs';
import { join, relative, resolve } from 'node:path';
import { directoriesHolding, outermost } from '../../shared/paths.ts';
import { linkedAncestor } from '../../system/containment.ts';
import { lstatIfPresent } from '../../system/files.ts';
import { isUndeletable } from '../../system/undeletable.ts';
import { directoriesUnder } from '../../system/walk.ts';

export interface Inside {
  /** Root-relative. A repository is somebody's work, even among a build's output. */
  repositories: string[];
  /** Absolute. */
  undeletable: string[];
}

const isRepository = (directory: string): boolean =>
  existsSync(join(directory, directory.endsWith('.git') ? 'HEAD' : '.git'));

/** Searches the ignored and untracked directories among `entries`, whose contents git does not list. */
export function lookInside(root: string, entries: string[]): Inside {
  const inner = entries
    .filter((path) => path.endsWith('/') && !linkedAncestor(root, path))
    .map((path) => resolve(root, path))
    .filter((path) => lstatIfPresent(path)?.isDirectory())
    .flatMap(directoriesUnder);
  const above = [...directoriesHolding(entries)].map((path) => resolve(root, path));
  return {
    repositories: outermost(inner.filter(isRepository)).map((path) => `${relative(root, path)}/`),
    undeletable: outermost([...above, ...inner].filter(isUndeletable)),
  };
}
