import type { EffectKind } from '../journal/effect.ts';
import { sparse } from './checkout/effects/sparse.ts';
import { submodule } from './checkout/effects/submodule.ts';
import { composeData } from './compose/effects/compose-data.ts';
import { composeFile } from './compose/effects/compose-file.ts';
import { composeLink } from './compose/effects/compose-link.ts';
import { composeProject } from './compose/effects/compose-project.ts';
import { composeStart } from './compose/effects/compose-start.ts';
import { subnets } from './compose/effects/subnets.ts';
import { database } from './databases/effects/database.ts';
import { redisSlot } from './databases/effects/redis-slot.ts';
import { dependencies } from './dependencies/effects/dependencies.ts';
import { install } from './dependencies/effects/install.ts';
import type { Effect } from './effect-types.ts';
import { envFile } from './env/effects/env-file.ts';
import { copyFile } from './files/effects/copy-file.ts';
import { linkDirectory } from './files/effects/link-directory.ts';
import { directory } from './ignore/effects/directory.ts';
import { privateExclude } from './ignore/effects/private-exclude.ts';
import { sharedExclude } from './ignore/effects/shared-exclude.ts';
import { ports } from './ports/effects/ports.ts';
import { setup } from './setup/effects/setup-command.ts';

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
