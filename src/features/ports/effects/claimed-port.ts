import type { BaseEffect, EffectKind } from '../../../journal/effect.ts';
import { readClaims, releaseClaims, updateClaims } from '../../../journal/registry.ts';
import { claimPorts } from './ports.ts';

/** The worktree's port for a fixed one that no plan foresaw, and that a running process has asked for. */
export interface ClaimedPortEffect extends BaseEffect {
  kind: 'claimed-port';
  original: number;
}

export const claimedPort: EffectKind<ClaimedPortEffect, number> = {
  livesIn: 'machine',
  revertPhase: () => 'last',

  apply: ({ original, label }, context, earlier) =>
    updateClaims(async (claims) => {
      const known = earlier?.result ? { [original]: earlier.result } : {};
      const request = { wanted: [{ key: String(original), label }], avoid: [original] };
      return Number((await claimPorts(claims, request, context, known))[original]);
    }),

  inspect: (_effect, port, { id }) => readClaims().get(`port/${port}`)?.owner === id,

  revert: ({ effect }, { id }) => releaseClaims(id, 'port/', String(effect.original)),
};
