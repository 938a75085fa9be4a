import type { EffectKind } from '../journal/effect.ts';
import { composeData } from './compose-data.ts';
import { composeFile } from './compose-file.ts';
import { composeLink } from './compose-link.ts';
import { composeProject } from './compose-project.ts';
import { composeStart } from './compose-start.ts';
import { copyFile } from './copy-file.ts';
import { database } from './database.ts';
import { dependencies } from './dependencies.ts';
import { directory } from './directory.ts';
import { envFile } from './env-file.ts';
import { install } from './install.ts';
import { linkDirectory } from './link-directory.ts';
import { ports } from './ports.ts';
import { privateExclude } from './private-exclude.ts';
import { redisSlot } from './redis-slot.ts';
import { setup } from './setup-command.ts';
import { sharedExclude } from './shared-exclude.ts';
import { sparse } from './sparse.ts';
import { submodule } from './submodule.ts';
import { subnets } from './subnets.ts';
import type { Effect } from './types.ts';

const KINDS = {
  sparse,
  submodule,
  directory,
  'copy-file': copyFile,
  'link-directory': linkDirectory,
  'shared-exclude': sharedExclude,
  'private-exclude': privateExclude,
  ports,
  'redis-slot': redisSlot,
  database,
  'env-file': envFile,
  'compose-data': composeData,
  'compose-file': composeFile,
  'compose-link': composeLink,
  'compose-project': composeProject,
  'compose-start': composeStart,
  subnets,
  dependencies,
  install,
  setup,
} satisfies Record<Effect['kind'], unknown>;

export type ResultOf<E extends Effect> = Awaited<ReturnType<(typeof KINDS)[E['kind']]['apply']>>;

export const EFFECT_KINDS = Object.keys(KINDS) as Effect['kind'][];

export const kindOf = (effect: Effect): EffectKind<Effect, unknown> =>
  KINDS[effect.kind] as EffectKind<Effect, unknown>;

/** Claims on shared resources. They are released last, and only once nothing can still be using them. */
export const isClaim = ({ kind }: Effect): boolean =>
  kind === 'ports' || kind === 'redis-slot' || kind === 'subnets';
