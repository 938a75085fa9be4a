import type { ClaimedPortEffect } from '../ports/effects/claimed-port.ts';

export const claimedPortEffect = (original: number, name = 'port'): ClaimedPortEffect => ({
  kind: 'claimed-port',
  key: `claimed-port:${original}`,
  step: 'ports',
  label: `${name}:${original}`,
  original,
});
