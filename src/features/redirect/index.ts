import type { Detailed, Plain } from '../../shared/notices.ts';
import type { Feature } from '../feature.ts';
import { redirectTable } from './effects/redirect-table.ts';
import { lookAtClaims, type RedirectFacts } from './look.ts';
import { planRedirect } from './plan.ts';

const notices = {
  shared: {
    'computed-database': ({ subject, detail }: Detailed) =>
      `${detail} computes its address, which wt-env cannot read. Under \`wt-env run\`, Django is kept from a local database that has no clone; for a clone, give its URL as databases.${subject}.source in worktree.env.yaml`,
  },
  warnings: {
    'renamed-in-process': ({ subject }: Plain) =>
      `The databases in ${subject} are the worktree's own under \`wt-env run\` and in an activated shell. Elsewhere, plain commands reach the main checkout's.`,
  },
};

const effects = { 'redirect-table': redirectTable };

/** Writes the table by which `src/preload/` moves fixed ports while the project's code runs. */
export const redirect: Feature<RedirectFacts, typeof effects, typeof notices> = {
  notices,
  effects,
  look: lookAtClaims,
  plan: planRedirect,
};
