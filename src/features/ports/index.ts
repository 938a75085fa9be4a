import { decide } from '../env/plan/decisions.ts';
import type { Feature } from '../feature.ts';
import { claimedPort } from './effects/claimed-port.ts';
import { ports as portsKind } from './effects/ports.ts';

const effects = { ports: portsKind, 'claimed-port': claimedPort };

export const ports: Feature<undefined, typeof effects> = {
  notices: { shared: {}, warnings: {} },
  effects,
  plan(_facts, round) {
    const { effect } = decide(round).wanted.ports;
    const isScarce = effect.wanted.some(({ pool }) => pool);
    return { tasks: [{ name: 'ports', effects: [effect], informsPlan: 'result', isScarce }] };
  },
};
