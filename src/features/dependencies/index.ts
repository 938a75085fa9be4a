import { join } from 'node:path';
import { lstatIfPresent } from '../../system/files.ts';
import type { Feature } from '../feature.ts';
import { dependencies as dependenciesKind } from './effects/dependencies.ts';
import { install } from './effects/install.ts';
import { DEPENDENCY_DIRECTORIES } from './installs.ts';
import { detectInstalls, missingHooks } from './look.ts';
import { notices } from './notices.ts';
import { type DependencyFacts, planDependencies } from './plan.ts';

const effects = { dependencies: dependenciesKind, install };

export const dependencies: Feature<DependencyFacts, typeof effects, typeof notices> = {
  notices,
  effects,
  async look({ worktree: { root, source }, listings }) {
    const installs = await detectInstalls(root, source, listings.tracked.checkedOut);
    const outputs = [...installs.flatMap(({ outputs }) => outputs), ...DEPENDENCY_DIRECTORIES];
    return { installs, present: outputs.filter((path) => lstatIfPresent(join(root, path))) };
  },
  plan: planDependencies,
  review: ({ installs }, { worktree, request }) => (request.dryRun ? [] : missingHooks(worktree, installs)),
};
