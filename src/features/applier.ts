import type { ApplierOptions } from '../journal/applier.ts';
import { Applier } from '../journal/applier.ts';
import type { EffectContext } from '../journal/effect.ts';
import type { Journal } from '../journal/journal.ts';
import { projectEnvironment } from './env/environment.ts';
import { presentLogins } from './env/present-values.ts';
import { KINDS } from './index.ts';
export type CommandOptions = Omit<ApplierOptions, 'kinds' | 'context'> &
  Partial<
    Pick<EffectContext, 'present' | 'removing' | 'afresh' | 'resetVariable' | 'donor' | 'sparedDatabases'>
  >;

/** An applier that knows every feature's effects, and gives them what they need from the other features. */
export function applierFor(journal: Journal, options: CommandOptions): Applier {
  const { present = true, removing = false, afresh, resetVariable, donor, sparedDatabases } = options;
  const context = {
    present,
    removing,
    afresh,
    resetVariable,
    donor,
    sparedDatabases,
    environment: projectEnvironment(journal),
    presentLogins: presentLogins(journal),
    ownDatabases: journal.effectsOf('database').map(({ name }) => name),
  };
  return new Applier(journal, { ...options, kinds: KINDS, context });
}
