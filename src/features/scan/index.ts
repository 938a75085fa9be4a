import type { Feature } from '../feature.ts';
import type { ScanFacts } from './facts.ts';

export const scan: Feature<ScanFacts, Record<never, never>> = {
  notices: { shared: {}, warnings: {} },
  effects: {},
  look: () => ({ listens: [], addresses: [] }),
  plan: () => ({ tasks: [] }),
};
