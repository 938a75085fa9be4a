import type { Feature } from '../feature.ts';
import { envFile } from './effects/env-file.ts';
import type { Facts } from './facts.ts';
import { lookAtEnv } from './look.ts';
import { planEnv } from './plan.ts';

const effects = { 'env-file': envFile };

export const env: Feature<Facts, typeof effects> = { effects, look: lookAtEnv, plan: planEnv };
