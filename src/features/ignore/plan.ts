import type { Journal } from '../../journal/journal.ts';
import { mergePlans, type NewPath, type Plan } from '../../journal/plan.ts';
import { ancestorsOf } from '../../shared/paths.ts';
import { VALUES_FILE } from '../env/types.ts';
import type { Round } from '../feature.ts';
import type { Effect, EffectOf } from '../index.ts';
import type { IgnoreFacts } from './look.ts';
export const newPathsOf = ({ plans, request }: Round): NewPath[] =>
  mergePlans(plans)
    .tasks.flatMap(({ creates = [] }) => creates)
    .filter(({ step }) => request.steps.includes(step));

function planExclude(
  journal: Journal,
  kind: 'shared-exclude' | 'private-exclude',
  added: NewPath[],
): Effect[] {
  const recorded: EffectOf<typeof kind> | undefined = journal.effectsOf(kind)[0];
  const untracked = added.filter(({ isTracked }) => !isTracked).map(({ path }) => path.replace(/\/$/, ''));
  const paths = [...new Set([...(recorded?.paths ?? []), ...untracked])];
  const step = added[0]?.step ?? recorded?.step;
  return step ? [{ kind, key: kind, step, label: 'git exclude', paths }] : [];
}

export function planIgnoreRules({ isVisible, missing }: IgnoreFacts, round: Round): Plan {
  const { journal, worktree } = round;
  const coming = newPathsOf(round);
  if (coming.some(({ path }) => !isVisible.has(path)))
    return { tasks: [{ name: 'ignore-rules', isUndecided: true }] };

  const parents = new Map(
    coming.flatMap(({ path, step }) =>
      path.endsWith('/') ? [] : ancestorsOf(path).map((parent) => [parent, step] as const),
    ),
  );
  const directories = [...parents]
    .filter(([path]) => missing.has(path))
    .map(
      ([path, step]): Effect => ({
        kind: 'directory',
        key: `directory:${path}`,
        step,
        label: `${path}/`,
        path,
      }),
    );
  const visible = coming.filter(({ path, isTracked }) => isTracked || isVisible.get(path));
  // A clone's `info/exclude` is its own, so there it can take every name.
  const [forAll, forThisOne] = worktree.role === 'copy' ? [visible, []] : [[], visible];
  const excludes = [
    ...planExclude(journal, 'shared-exclude', [
      ...coming.filter(({ path }) => path === VALUES_FILE),
      ...forAll,
    ]),
    ...planExclude(journal, 'private-exclude', forThisOne),
  ];
  return {
    tasks: [{ name: 'ignore-rules', effects: [...directories, ...(worktree.commonDir ? excludes : [])] }],
  };
}
