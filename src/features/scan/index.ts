import type { Feature } from '../feature.ts';
import type { ScanFacts } from './facts.ts';
import { lookAtTrackedFiles } from './look.ts';
import { notices } from './notices.ts';
import { planScan } from './plan.ts';

export const scan: Feature<ScanFacts, Record<never, never>, typeof notices> = {
  notices,
  effects: {},
  look: lookAtTrackedFiles,
  plan: planScan,
};
