import type { Feature } from '../feature.ts';
import { directory } from './effects/directory.ts';
import { privateExclude } from './effects/private-exclude.ts';
import { sharedExclude } from './effects/shared-exclude.ts';
import { type IgnoreFacts, lookAtNewPaths } from './look.ts';
import { planIgnoreRules } from './plan.ts';

const effects = { directory, 'shared-exclude': sharedExclude, 'private-exclude': privateExclude };

/** Before a new file lands, git learns to ignore it and its directory is made. */
export const ignore: Feature<IgnoreFacts, typeof effects> = {
  notices: { shared: {}, warnings: {} },
  effects,
  look: lookAtNewPaths,
  looksEveryRound: true,
  plan: planIgnoreRules,
};
