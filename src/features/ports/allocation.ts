import type { Journal } from '../../journal/journal.ts';
import type { Allocation } from './effects/ports.ts';

/** The ports and the index that the worktree has been given. */
export function allocationOf(journal: Journal): Allocation | undefined {
  const [ports] = journal.effectsOf('ports');
  return ports && journal.resultOf(ports);
}
