import { join } from 'node:path';
import { isOnThisMachine } from '../features/databases/address.ts';
import { isPrivateName } from '../features/databases/plan/choose.ts';
import { referencesInValue } from '../features/databases/plan/from-url.ts';
import { type DatabaseReference, databaseKey } from '../features/databases/plan/reference.ts';
import { reviveRedis } from '../features/databases/redis/revive.ts';
import { hasLostValues } from '../features/env/effects/env-file.ts';
import { envMode, isEnvFile } from '../features/env/file-names.ts';
import { usersOwn } from '../features/env/plan/run-environment.ts';
import { envDirectories } from '../features/env/present-values.ts';
import { readTable } from '../features/redirect/table-file.ts';
import { hasMainsCache } from '../features/tools/effects/laravel-cache.ts';
import type { Journal } from '../journal/journal.ts';
import { WtEnvError } from '../shared/errors.ts';
import { reportOf } from '../shared/reports.ts';
import { VALUE_STEPS } from '../shared/steps.ts';
import { listIfPresent, readBytes } from '../system/files.ts';
import type { Checkout } from './checkout.ts';
import { openJournal } from './open-journal.ts';
import type { RestoreOptions } from './options.ts';
import { isInsideOwnCommand } from './own-command.ts';

/** The warnings that the next `up` would not give again. */
const SAID_ONCE = [
  'unapplied-migrations',
  'changed-on-both-sides',
  'differs-from-main',
  'file-changed-on-both-sides',
];

/** The env files that show the main checkout's values again, as after a `cp` from there. */
export function lostValues(journal: Journal, root: string): string[] {
  return journal
    .effectsOf('env-file')
    .filter((effect) => journal.entries.get(effect.key)?.done)
    .filter((effect) => hasLostValues(effect, root, journal.worktree.source))
    .map(({ path }) => path);
}

/** Env files that the last `up` did not see, and that are copies of the main checkout's. */
export function copiedIn(journal: Journal, root: string): string[] {
  const known = new Set(journal.note('values')?.files.map(({ path }) => path));
  const isCopy = (path: string): boolean =>
    readBytes(join(journal.worktree.source, path))?.equals(readBytes(join(root, path)) ?? Buffer.of()) ===
    true;
  return envDirectories(journal)
    .flatMap((directory) => listIfPresent(join(root, directory)).map((name) => join(directory, name)))
    .filter((path) => !known.has(path) && isEnvFile(path) && envMode(path) !== 'production' && isCopy(path));
}

/** Variables of this shell that name a local database which the last `up` did not see. */
function newlyExported(journal: Journal): string[] {
  const { names = [], moves } = journal.note('values') ?? {};
  const { shared = [], databases = {} } = journal.note('summary') ?? {};
  const seen = new Set([...names, ...Object.keys(databases), ...shared.map(({ subject }) => subject)]);
  const isNew = ({ address, assumedName }: DatabaseReference): boolean =>
    isOnThisMachine(address) &&
    !assumedName &&
    moves?.databases[databaseKey(address)] === undefined &&
    !isPrivateName(address.name, journal.worktree.slug);
  // Under `wt-env run` the shell has a worktree's values already.
  return Object.entries(process.env.WT_SLUG ? {} : usersOwn(process.env))
    .filter(
      ([name, value = '']) =>
        !seen.has(name) && value.includes('://') && referencesInValue(value, '').some(isNew),
    )
    .map(([name]) => name);
}

/** Whether the redirect's table is lost, or an env file names a port that has been claimed since the last `up`. */
function lacksRedirect(journal: Journal): boolean {
  const { landed, moves } = journal.note('values') ?? {};
  const isBehind = ({ original }: { original: number }): boolean =>
    !moves?.ports[original] &&
    (journal.note('summary')?.shared ?? []).some(
      ({ kind, detail }) => kind === 'local-service' && detail === String(original),
    );
  return (
    landed === true && (!readTable(journal.worktree.id) || journal.effectsOf('claimed-port').some(isBehind))
  );
}

/** An `up` that runs none of the branch's code. Gives the journal as it is afterwards. */
export async function planValuesAgain(checkout: Checkout, journal: Journal, unattended?: boolean) {
  const { upWith } = await import('../commands/up.ts');
  const { failures, changes, warnings } = await reportOf(
    upWith({ cwd: checkout.root, unattended, only: VALUE_STEPS }, { valuesOnly: true }),
  );
  const failure = failures.find(({ step }) => step === 'env' || step === 'files');
  if (failure) {
    throw new WtEnvError(`The env files lack this worktree's values. ${failure.message}`, {
      hint: 'Run: wt-env up',
    });
  }
  return {
    journal: openJournal(checkout) ?? journal,
    changes,
    notices: warnings.filter(({ kind }) => SAID_ONCE.includes(kind)),
  };
}

/**
 * Brings the values up to date if something would now lead to the main checkout: an env file that was copied
 * from there, a database that the shell exports, or a move of the worktree. Gives the journal as it is afterwards.
 */
export async function restoreValues(
  checkout: Checkout,
  journal: Journal,
  { unattended, onNotice }: RestoreOptions,
): Promise<Journal> {
  const { root } = checkout;
  const files = [...lostValues(journal, root), ...copiedIn(journal, root)];
  const isCurrent =
    (await reviveRedis(journal, onNotice)) &&
    files.length + newlyExported(journal).length === 0 &&
    journal.worktree.root === root &&
    !journal
      .effectsOf('laravel-cache')
      .some((effect) => hasMainsCache(effect, root, journal.worktree.source)) &&
    !lacksRedirect(journal);
  if (isCurrent || isInsideOwnCommand(journal.worktree.id)) return journal;
  // The main checkout's file may have changed since, so the values are planned again.
  const { journal: restored, changes, notices } = await planValuesAgain(checkout, journal, unattended);
  const rewritten = files.filter((path) => changes.some(({ label }) => label === path));
  if (rewritten.length > 0) onNotice?.({ kind: 'values-restored', subject: rewritten.join(', ') });
  for (const notice of notices) onNotice?.(notice);
  for (const subject of newlyExported(restored)) onNotice?.({ kind: 'exported-database', subject });
  return restored;
}
