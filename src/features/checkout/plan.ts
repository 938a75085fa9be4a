import type { Plan } from '../../journal/plan.ts';
import { isWithin } from '../../shared/paths.ts';
import type { Round } from '../feature.ts';
import type { SparseEffect } from './effects/sparse.ts';
import type { CheckoutFacts } from './look.ts';
/** The changes to which tracked files the worktree has. Everything else is planned from those files. */
export function planCheckout({ sparseBefore, submodules }: CheckoutFacts, round: Round): Plan {
  const { journal, config, worktree, request, listings } = round;
  const [recorded] = journal.effectsOf('sparse');
  const directories = config.sparse;
  const hidden = sparseBefore || request.isNew ? undefined : listings.tracked.skipped;
  const sparse: SparseEffect = {
    ...(recorded ?? { kind: 'sparse', key: 'sparse', step: 'sparse', before: sparseBefore, hidden }),
    label: directories.join(', '),
    directories,
  };
  const holdsFiles = (directory: string): boolean =>
    [listings.tracked.checkedOut, listings.tracked.skipped].some((paths) =>
      paths.some((path) => isWithin(directory, path)),
    );
  const common = { goesFirst: true, informsPlan: 'files' } as const;
  return {
    tasks: [
      {
        ...common,
        name: 'sparse',
        effects: worktree.commonDir && directories.length > 0 ? [sparse] : [],
        reverts: recorded && directories.length === 0 ? [recorded] : [],
      },
      {
        ...common,
        name: 'submodules',
        after: ['sparse'],
        effects: submodules.map(({ name, path }) => ({
          kind: 'submodule',
          key: `submodule:${path}`,
          step: 'files',
          label: path,
          name,
          path,
        })),
      },
    ],
    warnings: directories
      .filter((directory) => !holdsFiles(directory))
      .map((subject) => ({ kind: 'empty-cone', subject })),
  };
}
