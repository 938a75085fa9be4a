import { dirname, join } from 'node:path';
import { directoriesHolding } from '../../shared/paths.ts';
import { linkedAncestor } from '../../system/containment.ts';
import { lstatIfPresent } from '../../system/files.ts';
import { checkIgnore } from '../../system/git/files.ts';
import { VALUES_FILE } from '../env/types.ts';
import type { Round } from '../feature.ts';
import { newPathsOf } from './plan.ts';
export interface IgnoreFacts {
  /** For each path that has been looked at, whether git would show it. */
  isVisible: Map<string, boolean>;
  /** The directories above them that did not exist. */
  missing: Set<string>;
}

/** Looks at the paths that the last plan is going to create. */
export async function lookAtNewPaths({
  previous,
  worktree: { root, commonDir },
}: Round): Promise<IgnoreFacts> {
  const { isVisible = new Map(), missing = new Set<string>() } = previous?.round.facts.ignore ?? {};
  const paths = previous
    ? newPathsOf(previous.round)
        .map(({ path }) => path)
        .filter((path) => !isVisible.has(path))
    : [];
  const parents = [...directoriesHolding(paths.filter((path) => !path.endsWith('/')))];
  for (const parent of parents) if (!lstatIfPresent(join(root, parent))) missing.add(parent);
  // Git refuses to judge a path behind a link.
  const linked = new Set(parents.filter((parent) => linkedAncestor(root, `${parent}/file`)));
  const toCheck = paths.filter((path) => commonDir && path !== VALUES_FILE && !linked.has(dirname(path)));
  const ignored = await checkIgnore(root, toCheck);
  for (const path of paths) isVisible.set(path, false);
  for (const path of toCheck) isVisible.set(path, !ignored.has(path));
  return { isVisible, missing };
}
