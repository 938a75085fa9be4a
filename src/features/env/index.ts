import { lookAtRedis } from '../databases/redis/look.ts';
import type { Feature } from '../feature.ts';
import { envFile } from './effects/env-file.ts';
import type { EnvFacts } from './facts.ts';
import { lookAtEnv } from './look.ts';
import { notices } from './notices.ts';
import { planEnv } from './plan.ts';

const effects = { 'env-file': envFile };

export const env: Feature<EnvFacts, typeof effects, typeof notices> = {
  notices,
  effects,
  look: async (round) => lookAtRedis(await lookAtEnv(round), round),
  plan: planEnv,
};
