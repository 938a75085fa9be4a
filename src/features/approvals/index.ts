import type { Feature } from '../feature.ts';
import { notices } from './notices.ts';
import { findBlocked } from './review.ts';

/** direnv and mise load a file only where the user has allowed it. wt-env says how, and allows nothing itself. */
export const approvals: Feature<undefined, Record<never, never>, typeof notices> = {
  effects: {},
  notices,
  plan: () => ({ tasks: [] }),
  review: (_facts, round) => findBlocked(round),
};
