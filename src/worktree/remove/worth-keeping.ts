import type { Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { packageDirectories } from '../../features/dependencies/packages/layout.ts';
import { ancestorsOf, outermost } from '../../shared/paths.ts';
import { linkedAncestor } from '../../system/containment.ts';
import { lstatIfPresent } from '../../system/files.ts';
import { isMarkedAsOutput, isOutput } from './output.ts';

/**
 * What is left in a worktree after `down` and may be somebody's work: `work`, wherever it lies, and the
 * `ignored` files that nothing makes again.
 */
export function worthKeeping(root: string, work: string[], ignored: string[]): string[] {
  // Git lists the entries of a directory that ignores itself, as a virtual environment does, one by one.
  const selfIgnoring = new Set(
    ignored
      .filter((path) => path.endsWith('/.gitignore'))
      .map(dirname)
      .filter((directory) => isMarkedAsOutput(root, directory)),
  );
  const isRebuilt = (path: string): boolean =>
    ancestorsOf(path).some((above) => selfIgnoring.has(above)) || isOutput(root, path);
  // Git still lists a tracked file whose directory has become a link, and the link's target is outside the worktree.
  const statsOf = (path: string): Stats | undefined =>
    linkedAncestor(root, path) ? undefined : lstatIfPresent(join(root, path));
  return outermost([
    ...work.filter(statsOf),
    ...[...new Set(ignored)].filter((path) => statsOf(path)?.isSymbolicLink() === false && !isRebuilt(path)),
  ]);
}

/** Edited packages in the trees that the user installed. `down` has dealt with those that wt-env made. */
export async function editedPackages(root: string, source: string, ignored: string[]): Promise<string[]> {
  const directories = ignored.map((path) => path.replace(/\/$/, ''));
  const found = packageDirectories(root, directories).map(async (directory) => {
    const { findEdits } = await import('../../features/dependencies/packages/edits.ts');
    // A tree that cannot be searched is kept whole.
    return findEdits(root, [directory], { root, source, installedAt: 0 }).catch(() => [`${directory}/`]);
  });
  return (await Promise.all(found)).flat();
}
