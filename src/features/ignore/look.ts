import { join } from 'node:path';
import type { Run, Standing } from '../../journal/scheduler.ts';
import { ancestorsOf } from '../../shared/paths.ts';
import type { Step } from '../../shared/steps.ts';
import { linkedAncestor } from '../../system/containment.ts';
import { lstatIfPresent } from '../../system/files.ts';
import { checkIgnore } from '../../system/git/files.ts';
import type { Effect, EffectOf } from '../effect-types.ts';
import { VALUES_FILE } from '../env/edit.ts';
import { planDirectory } from '../files/plan.ts';

/** A root-relative path that a step is about to create. A directory ends in a slash. */
export interface Arrival {
  path: string;
  step: Step;
  /** It is there already, and needs only the git config that the private exclude brings. */
  isTracked?: boolean;
}

function excludeEffect(run: Run, kind: 'shared-exclude' | 'private-exclude', arrivals: Arrival[]): Effect[] {
  const recorded: EffectOf<typeof kind> | undefined = run.journal.effectsOf(kind)[0];
  const paths = [
    ...new Set([
      ...(recorded?.paths ?? []),
      ...arrivals.filter(({ isTracked }) => !isTracked).map(({ path }) => path.replace(/\/$/, '')),
    ]),
  ];
  const step = arrivals[0]?.step ?? recorded?.step;
  return step ? [{ kind, key: kind, step, label: 'git exclude', paths }] : [];
}

/** Before files arrive, git learns to ignore those that it would show, and their directories are made. */
export async function makeRoom(run: Run, arrivals: Arrival[]): Promise<Standing> {
  const { root, commonDir, role } = run.journal.worktree;
  const coming = arrivals.filter(({ step }) => run.includes(step));
  const parents = new Map(
    coming.flatMap(({ path, step }) =>
      path.endsWith('/') ? [] : ancestorsOf(path).map((parent) => [parent, step] as const),
    ),
  );
  const directories = [...parents]
    .filter(([path]) => !lstatIfPresent(join(root, path)))
    .map(([path, step]) => planDirectory(path, step));
  if (commonDir === undefined) return run.apply(directories);

  const isOurs = ({ path }: Arrival): boolean => path === VALUES_FILE;
  const linked = new Set([...parents.keys()].filter((parent) => linkedAncestor(root, `${parent}/file`)));
  const toCheck = coming.filter(
    (arrival) => !isOurs(arrival) && !ancestorsOf(arrival.path).some((parent) => linked.has(parent)),
  );
  const ignored = await checkIgnore(
    root,
    toCheck.map(({ path }) => path),
  );
  const visible = toCheck.filter(({ path, isTracked }) => isTracked || !ignored.has(path));
  // A clone's `info/exclude` is its own, so there it can take every name.
  const [forAll, forThisOne] = role === 'copy' ? [visible, []] : [[], visible];
  return run.apply([
    ...directories,
    ...excludeEffect(run, 'shared-exclude', [...coming.filter(isOurs), ...forAll]),
    ...excludeEffect(run, 'private-exclude', forThisOne),
  ]);
}
