import { rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { WorktreeRecord } from '../../journal/format.ts';
import { lstatIfPresent, readJson } from '../../system/files.ts';
import { landFile } from '../../system/landing.ts';
import { HOLD_MS } from '../../system/recoverable.ts';
import { statePath, withPrivateParent } from '../../system/state.ts';

/** The grace period of a missing worktree. It has a file of its own, so that `up` can end it without reading anything. */
interface Hold {
  since: number;
  /** Changes when git works in the worktree, which shows that it had come back. */
  activity: string;
}

const holdFile = (id: string): string => statePath('missing', id);

export const wasMissed = (id: string): boolean => lstatIfPresent(holdFile(id)) !== undefined;

export const endHold = (id: string): void => rmSync(holdFile(id), { force: true });

/** Until when a missing worktree keeps its data: seven days from the first `gc` that missed it. */
export function holdUntil({ id, adminDir }: WorktreeRecord, dryRun: boolean): number {
  const gitDir = dirname(adminDir);
  const activity = [gitDir, join(gitDir, 'gitdir')].map((path) => lstatIfPresent(path)?.mtimeMs).join();
  const known = readJson<Hold>(holdFile(id));
  if (known?.activity === activity) return known.since + HOLD_MS;
  const hold: Hold = { since: Date.now(), activity };
  if (!dryRun) landFile(withPrivateParent(holdFile(id)), JSON.stringify(hold), 0o600);
  return hold.since + HOLD_MS;
}
