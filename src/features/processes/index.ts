import type { Feature } from '../feature.ts';
import { notices } from './notices.ts';

/** `up` starts no process that lasts. `run`, the install and `setup` may, and teardown stops those. */
export const processes: Feature<undefined, Record<never, never>, typeof notices> = {
  effects: {},
  notices,
  plan: () => ({ tasks: [] }),
};
