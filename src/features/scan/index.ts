import type { Feature } from '../feature.ts';
import type { ScanFacts } from './facts.ts';
import { lookAtTrackedFiles } from './look.ts';

export const scan: Feature<ScanFacts, Record<never, never>> = {
  notices: { shared: {}, warnings: {} },
  effects: {},
  look: lookAtTrackedFiles,
  plan: () => ({ tasks: [] }),
};
