import { packageDirectories } from '../../features/dependencies/packages/layout.ts';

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
