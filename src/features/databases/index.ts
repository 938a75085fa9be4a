import type { Feature } from '../feature.ts';
import { database } from './effects/database.ts';
import { redisServer } from './effects/redis-server.ts';
import { redisSlot } from './effects/redis-slot.ts';
import { notices } from './notices.ts';
import { planClones, reportUnused } from './plan.ts';

const effects = { database, 'redis-server': redisServer, 'redis-slot': redisSlot };

export const databases: Feature<undefined, typeof effects, typeof notices> = {
  notices,
  effects,
  plan: planClones,
  review: reportUnused,
};
