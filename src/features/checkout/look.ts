import { dirname, join } from 'node:path';
import type { Config } from '../../config/types.ts';
import type { Run } from '../../journal/scheduler.ts';
import { lstatIfPresent } from '../../system/files.ts';
import type { TrackedFiles } from '../../system/git/files.ts';
import { readSparse } from '../../system/git/sparse.ts';
import type { Effect } from '../effect-types.ts';

/**
 * The changes to which files the worktree has, made before anything is planned from them.
 * `isNarrowedByUs` says that the present cone is `new`'s doing. Gives whether anything changed.
 */
export async function shapeTree(
  run: Run,
  config: Config,
  tracked: TrackedFiles,
  isNarrowedByUs: boolean,
): Promise<boolean> {
  const { root, source, adminDir, commonDir } = run.journal.worktree;
  const before = run.changeCount;
  const [narrowed] = run.journal.effectsOf('sparse');
  const unwanted: Effect[] = [
    ...run.journal.effectsOf('link-directory').filter(({ path }) => !config.symlink.includes(path)),
    ...(narrowed && config.sparse.length === 0 ? [narrowed] : []),
  ];
  for (const effect of unwanted.filter(({ step }) => run.includes(step))) await run.revert(effect);
  if (commonDir === undefined) return run.changeCount > before;

  if (config.sparse.length > 0) {
    const original = narrowed
      ? narrowed.before
      : isNarrowedByUs
        ? null
        : await readSparse(root, dirname(adminDir));
    const hidden = narrowed ? narrowed.hidden : original || isNarrowedByUs ? undefined : tracked.skipped;
    await run.apply([
      {
        kind: 'sparse',
        key: 'sparse',
        step: 'sparse',
        label: config.sparse.join(', '),
        directories: config.sparse,
        before: original,
        hidden,
      },
    ]);
  }
  if (lstatIfPresent(join(root, '.gitmodules'))) {
    const { initialisedSubmodules } = await import('../../system/git/submodules.ts');
    const wanted = await initialisedSubmodules(root, source);
    await run.apply(
      wanted.map((submodule) => ({
        kind: 'submodule',
        key: `submodule:${submodule.path}`,
        step: 'files',
        label: submodule.path,
        ...submodule,
      })),
    );
  }
  return run.changeCount > before;
}
