import { join } from 'node:path';
import { WtEnvError } from '../shared/errors.ts';
import { ancestorsOf, isInside } from '../shared/paths.ts';
import { lstatIfPresent } from './files.ts';

export function linkedAncestor(root: string, path: string): string | undefined {
  return ancestorsOf(path).find((directory) => lstatIfPresent(join(root, directory))?.isSymbolicLink());
}

/** The absolute form of a root-relative path, once it is sure that a write there stays in `root`. */
export function containedPath(root: string, path: string): string {
  const absolute = join(root, path);
  const link = linkedAncestor(root, path);
  if (link === undefined && isInside(root, absolute)) return absolute;
  throw new WtEnvError(`${path} leaves the worktree${link ? ` through the link ${link}` : ''}.`, {
    hint: 'wt-env writes nothing outside the worktree. Remove the link or the entry, then run: wt-env up',
  });
}

/** Like `containedPath`, for teardown: what now lies behind a link is not what we made. */
export function ownPath(root: string, path: string): string | undefined {
  return linkedAncestor(root, path) === undefined ? join(root, path) : undefined;
}
