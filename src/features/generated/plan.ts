import type { Plan, Task } from '../../journal/plan.ts';
import { HELD_BACK } from '../setup/plan.ts';
import type { GeneratedFacts } from './look.ts';

/** One after another, since a package's build may need the one before. */
export function planGenerated({ effects }: GeneratedFacts): Plan {
  const tasks = effects.map(
    (effect, index): Task => ({
      name: effect.key,
      effects: [effect],
      runsBranchCode: 'data',
      after: ['copies', ...effects.slice(0, index).map(({ key }) => key)],
      requires: ['installs', 'installs-with-scripts'],
      whenLeftOut: HELD_BACK,
    }),
  );
  return { tasks };
}
