import type { Feature } from '../feature.ts';
import { generate } from './effects/generate.ts';
import { type GeneratedFacts, lookAtGenerated } from './look.ts';
import { notices } from './notices.ts';
import { planGenerated } from './plan.ts';
import { findStillMissing } from './review.ts';

const effects = { generate };

/** Ignored code that a tool writes. It is never copied: the main checkout's may be stale, or name its own path. */
export const generated: Feature<GeneratedFacts, typeof effects, typeof notices> = {
  notices,
  effects,
  look: lookAtGenerated,
  plan: planGenerated,
  review: findStillMissing,
};
