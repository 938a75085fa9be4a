import type { Journal } from '../../journal/journal.ts';
import type { Allocation } from './effects/ports.ts';

/** The ports and the index that the worktree has been given. */
export function allocationOf(journal: Journal): Allocation | undefined {
  const [ports] = journal.effectsOf('ports');
  const planned = ports && journal.resultOf(ports);
  const claimed = journal
    .effectsOf('claimed-port')
    .map((effect) => [effect.original, journal.resultOf(effect)])
    .filter(([, port]) => port);
  return planned && { ...planned, ports: { ...Object.fromEntries(claimed), ...planned.ports } };
}
