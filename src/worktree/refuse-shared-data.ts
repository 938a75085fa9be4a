import type { WorktreeValues } from '../features/env/environment.ts';
import type { Journal } from '../journal/journal.ts';
import type { Checkout } from './checkout.ts';
import { isInsideOwnCommand } from './own-command.ts';
import { planValuesAgain } from './restore-values.ts';

/**
 * Throws if the command would reach a database of the main checkout through the project's settings. Before it refuses,
 * it looks again, since the edit may have been made. Gives the journal as it is afterwards.
 * `valuesOf` gives the values that the command will get.
 */
export async function refuseSharedData(
  command: string[],
  checkout: Checkout,
  journal: Journal,
  valuesOf: (journal: Journal) => WorktreeValues,
): Promise<Journal> {
  if (!journal.note('values')?.obstacles?.length) return journal;
  const { obstaclesMet, refusalOf } = await import('../features/refusal/refuse.ts');
  const met = (known: Journal) => obstaclesMet(command, checkout.directory, known, valuesOf(known).set);
  if (met(journal).length === 0) return journal;
  const now = isInsideOwnCommand(journal.worktree.id)
    ? journal
    : (await planValuesAgain(checkout, journal)).journal;
  const left = met(now).filter(({ isAbsent }) => !isAbsent);
  if (left.length > 0) throw refusalOf(left);
  return now;
}
