import type { BaseEffect, EffectKind } from '../../../journal/effect.ts';
import { releaseClaims } from '../../../journal/registry.ts';
import type { DatabaseAddress } from '../address.ts';
import { claimSlot, heldSlot, prefixOf } from '../drivers/redis/slots.ts';
import { withWorkingLogin } from './logins.ts';

export interface RedisSlotEffect extends BaseEffect {
  kind: 'redis-slot';
  source: DatabaseAddress;
  /** The numbers that env files name on this server. */
  named: number[];
}

/** The claim on a logical database. A `database` effect fills it, and flushes it before the claim goes. */
export const redisSlot: EffectKind<RedisSlotEffect, number> = {
  livesIn: 'machine',
  revertPhase: () => 'last',
  apply: ({ source, named, key }, context, earlier) =>
    withWorkingLogin(source, context, (login) =>
      claimSlot(
        { source: login, named, signal: context.signal, former: earlier?.result },
        { owner: context.id, purpose: key, path: context.root },
      ),
    ),
  inspect: ({ source, key }, slot, { id }) => heldSlot(source, id, key) === slot,
  revert: ({ effect }, { id }) => releaseClaims(id, prefixOf(effect.source), effect.key),
};
