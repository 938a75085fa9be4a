import { hasLostValues } from '../../effects/env-file.ts';
import type { Journal } from '../../engine/journal.ts';
import { WtEnvError } from '../../shared/errors.ts';
import type { Notice } from '../../shared/notices.ts';
import { reportOf } from '../../shared/reports.ts';
import type { Checkout } from './checkout.ts';
import { openJournal } from './open-journal.ts';
import { isInsideOwnCommand } from './own-command.ts';

/** The env files that show the main checkout's values again, as after a `cp` from there. */
export function lostValues(journal: Journal, root: string): string[] {
  return journal
    .effectsOf('env-file')
    .filter((effect) => journal.entries.get(effect.key)?.done)
    .filter((effect) => hasLostValues(effect, root, journal.worktree.source))
    .map(({ path }) => path);
}

export interface RestoreOptions {
  /** As for `up`. */
  unattended?: boolean | undefined;
  onNotice?: ((notice: Notice) => void) | undefined;
}

/** Puts the worktree's values back in env files that have lost them. Gives the journal as it is afterwards. */
export async function restoreValues(
  checkout: Checkout,
  journal: Journal,
  { unattended, onNotice }: RestoreOptions,
): Promise<Journal> {
  const lost = lostValues(journal, checkout.root);
  if (lost.length === 0 || isInsideOwnCommand(journal.worktree.id)) return journal;
  // The main checkout's file may have changed since, so the values are planned again.
  const { upWith } = await import('../up.ts');
  const { failures } = await reportOf(
    upWith(
      { cwd: checkout.root, unattended, only: ['files', 'ports', 'databases', 'compose', 'env'] },
      { valuesOnly: true },
    ),
  );
  const restored = openJournal(checkout) ?? journal;
  if (failures.some(({ step }) => step === 'env' || step === 'files')) {
    throw new WtEnvError(`${lost.join(', ')} points at the main checkout again. ${failures[0]?.message}`, {
      hint: 'Run: wt-env up',
    });
  }
  onNotice?.({ kind: 'values-restored', subject: lost.join(', ') });
  return restored;
}
