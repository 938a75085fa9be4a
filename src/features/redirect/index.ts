import type { Feature } from '../feature.ts';
import { redirectTable } from './effects/redirect-table.ts';
import { lookAtClaims, type RedirectFacts } from './look.ts';
import { planRedirect } from './plan.ts';

const effects = { 'redirect-table': redirectTable };

/** Writes the table by which `src/preload/` moves fixed ports while the project's code runs. */
export const redirect: Feature<RedirectFacts, typeof effects> = {
  notices: { shared: {}, warnings: {} },
  effects,
  look: lookAtClaims,
  plan: planRedirect,
};
