import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Effect } from '../features/effect-types.ts';
import { shedCopies } from '../features/files/effects/shed-copies.ts';
import { EFFECT_KINDS, isClaim } from '../features/kinds.ts';
import { WtEnvError } from '../shared/errors.ts';
import { listIfPresent, removeEmptyDirectories } from '../system/files.ts';
import { readWorktreeId, worktreeIdFile } from '../worktree/identity.ts';
import { Journal } from './journal.ts';
import type { Run } from './scheduler.ts';

/** Half a teardown could release a port that something unknown still uses. */
export function refuseUnknownEffects({ entries, worktree }: Journal): void {
  const unknown = [...entries.values()].find(({ effect }) => !EFFECT_KINDS.includes(effect.kind));
  if (!unknown) return;
  throw new WtEnvError(`${worktree.root} has a ${unknown.effect.kind}, which a newer wt-env made.`, {
    hint: 'Upgrade wt-env.',
  });
}

/** The root-relative file that an effect made. A SQLite clone's label is that path. */
function fileOf(effect: Effect): string | undefined {
  if (effect.kind === 'database' && effect.source.engine === 'sqlite') return effect.label;
  return 'path' in effect ? effect.path : undefined;
}

/**
 * Reverts every recorded effect, newest first. The journal goes only when nothing is left in it.
 * A file of ours that has since come to be `tracked` is the user's, and so are the effects with the `spared` keys.
 */
export async function revertAll(run: Run, tracked: ReadonlySet<string>, spared: string[]): Promise<void> {
  const effects = [...run.journal.entries.values()].map(({ effect }) => effect).reverse();
  const revert = (effect: Effect): Promise<boolean> =>
    run.revert(effect, !spared.includes(effect.key) && !tracked.has(fileOf(effect) ?? ''));
  const revertEach = async (list: Effect[]): Promise<void> => {
    for (const effect of list) await revert(effect);
  };
  // Servers answer slowly and do not depend on the files, so they work while the files are reverted.
  const isOnServer = (effect: Effect): boolean =>
    effect.kind === 'database' && effect.source.engine !== 'sqlite';
  // A file must be gone before its directory can go, and before git may see its name again.
  const isRoom = ({ kind }: Effect): boolean => kind === 'directory' || kind.endsWith('-exclude');
  if (run.options.present && !run.options.dryRun) shedCopies(run.journal, tracked);
  await Promise.all([
    ...effects.filter(isOnServer).map(revert),
    revertEach(effects.filter((effect) => !isOnServer(effect) && !isClaim(effect) && !isRoom(effect))),
  ]);
  if (run.unfinished) return;
  await revertEach([...effects.filter(isRoom), ...effects.filter(isClaim)]);
  if (run.unfinished || run.options.dryRun) return;

  const { present } = run.options;
  const { adminDir } = run.journal.worktree;
  // The id goes last: a journal whose worktree lacks it would be taken for an orphan's.
  run.journal.remove({ withBackup: present });
  if (present) forgetWorktree(adminDir);
}

/** The endings of files that a killed write leaves: write-file-atomic's, `landFile`'s and git's. */
const HALF_WRITTEN = /\.(?:\d+|tmp|lock)$/;

export function forgetWorktree(adminDir: string): void {
  const id = readWorktreeId(adminDir);
  if (id) Journal.removeUnlanded(id);
  rmSync(worktreeIdFile(adminDir), { force: true });
  const folders = [adminDir, join(adminDir, 'sqlite')];
  for (const folder of folders) {
    for (const name of listIfPresent(folder))
      if (HALF_WRITTEN.test(name)) rmSync(join(folder, name), { force: true });
  }
  removeEmptyDirectories(folders);
}
