import { rmSync } from 'node:fs';
import { isClaim } from '../effects/kinds.ts';
import type { Effect } from '../effects/types.ts';
import { removeEmptyDirectories } from '../system/files.ts';
import { worktreeIdFile } from '../system/identity.ts';
import type { Run } from './run.ts';

/** Reverts every recorded effect, newest first. The journal goes only when nothing is left in it. */
export async function revertAll(run: Run): Promise<void> {
  const effects = [...run.journal.entries.values()].map(({ effect }) => effect).reverse();
  const revertEach = async (list: Effect[]): Promise<void> => {
    for (const effect of list) await run.revert(effect);
  };
  // Servers answer slowly and do not depend on the files, so they work while the files are reverted.
  const isOnServer = (effect: Effect): boolean =>
    effect.kind === 'database' && effect.source.engine !== 'sqlite';
  // A file must be gone before git may see its name again.
  const isExclude = ({ kind }: Effect): boolean => kind.endsWith('-exclude');
  await Promise.all([
    ...effects.filter(isOnServer).map((effect) => run.revert(effect)),
    revertEach(effects.filter((effect) => !isOnServer(effect) && !isClaim(effect) && !isExclude(effect))),
  ]);
  if (run.unfinished) return;
  await revertEach([...effects.filter(isExclude), ...effects.filter(isClaim)]);
  if (run.unfinished || run.options.dryRun) return;

  const { present } = run.options;
  const { adminDir } = run.journal.worktree;
  // The id goes last: a journal whose worktree lacks it would be taken for an orphan's.
  run.journal.remove({ withBackup: present });
  if (present) forgetWorktree(adminDir);
}

export function forgetWorktree(adminDir: string): void {
  rmSync(worktreeIdFile(adminDir), { force: true });
  removeEmptyDirectories([adminDir]);
}
