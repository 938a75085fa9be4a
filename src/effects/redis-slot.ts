import type { DatabaseAddress } from '../shared/database.ts';
import { claimSlot, heldSlot, releaseSlot } from '../system/databases/redis/slots.ts';
import type { BaseEffect, EffectKind } from './effect.ts';

export interface RedisSlotEffect extends BaseEffect {
  kind: 'redis-slot';
  source: DatabaseAddress;
  /** The numbers that env files name on this server. */
  named: number[];
}

/** The claim on a logical database. A `database` effect fills it, and flushes it before the claim goes. */
export const redisSlot: EffectKind<RedisSlotEffect, number> = {
  livesIn: 'machine',
  apply: ({ source, named, key }, { id, root, signal }, earlier) =>
    claimSlot({ source, named, signal, former: earlier?.result }, { owner: id, purpose: key, path: root }),
  inspect: ({ source, key }, slot, { id }) => heldSlot(source, id, key) === slot,
  revert: ({ effect }, { id }) => releaseSlot(effect.source, id, effect.key),
};
