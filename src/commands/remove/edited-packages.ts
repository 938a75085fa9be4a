import { join } from 'node:path';
import { lstatIfPresent } from '../../system/files.ts';
import { packageDirectories } from '../../system/packages/layout.ts';

/** A manager writes one of these as its install ends. */
const RECORDS = [
  '.package-lock.json',
  '.modules.yaml',
  '.yarn-integrity',
  '.yarn-state.yml',
  'composer/installed.json',
];

/** Packages that were edited since the user's own last install. `down` has dealt with the trees that wt-env made. */
export async function editedPackages(root: string, source: string, ignored: string[]): Promise<string[]> {
  const found = packageDirectories(
    root,
    ignored.map((path) => path.replace(/\/$/, '')),
  ).map(async (directory) => {
    const times = RECORDS.flatMap((name) => lstatIfPresent(join(root, directory, name))?.ctimeMs ?? []);
    if (times.length === 0) return [];
    const { findEdits } = await import('../../system/packages/edits.ts');
    // A tree that cannot be searched is kept whole.
    return findEdits(root, [directory], { root, source, installedAt: Math.max(...times) }).catch(() => [
      `${directory}/`,
    ]);
  });
  return (await Promise.all(found)).flat();
}
