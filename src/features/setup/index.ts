import type { Feature } from '../feature.ts';
import { setup as setupKind } from './effects/setup-command.ts';
import { lookAtSetup, type SetupFacts } from './look.ts';
import { notices } from './notices.ts';
import { planSetup } from './plan.ts';
import { unappliedMigrations } from './review.ts';

const effects = { setup: setupKind };

export const setup: Feature<SetupFacts, typeof effects, typeof notices> = {
  notices,
  effects,
  look: lookAtSetup,
  plan: planSetup,
  review: (_facts, round) => unappliedMigrations(round)?.notices ?? [],
};
