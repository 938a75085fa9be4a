import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { listIfPresent, lstatIfPresent } from '../../../system/files.ts';
import type { Notice } from '../../notices.ts';
import type { CustomInstall, Install } from '../installs.ts';
import { packageDirectories, STORES, treeDirectories } from './layout.ts';
import type { Ledger } from './ledger.ts';
import { linkedOutput } from './linked-output.ts';
import { renameAll } from './move-tree.ts';
import { discard, openPool, postponeJob, publish, startWork } from './pool.ts';
import { readSeal } from './seal.ts';
import { deferSearch, discardSearched, setEditsAside } from './set-aside.ts';
import type { Worktree } from './sources.ts';
import { startSpareJob } from './spare-job.ts';

/** With more packages than this, looking for edits would slow `rm` noticeably. */
const QUICK_TO_SEARCH = 100;

/** Makes the user's edits in these outputs recoverable. A half-placed tree has none. */
export async function rescueEdits(
  { root, source }: Worktree,
  outputs: string[],
  ledger: Ledger | undefined,
  copy = false,
): Promise<Notice[]> {
  if (ledger?.stage === 'placing') return [];
  const baseline = { root, source, installedAt: ledger?.installedAt ?? 0 };
  return setEditsAside(root, packageDirectories(root, outputs), baseline, copy);
}

/** The key of a tree that is sealed and all ours, and so may join the pool. */
function returnableKey(root: string, install: Install, made: string[]): string | undefined {
  if (!install.reusable || linkedOutput(root, install.outputs)) return undefined;
  const isOurs = treeDirectories(root, install).every((directory) => made.includes(directory));
  return isOurs ? readSeal(root, install)?.key : undefined;
}

function isLarge(root: string, directories: string[]): boolean {
  const folders = directories.flatMap((directory) => ['.', ...STORES].map((at) => join(root, directory, at)));
  return folders.flatMap(listIfPresent).length > QUICK_TO_SEARCH;
}

/**
 * Sets the user's edits aside, then moves a sealed tree to the pool, where a background job proves it. With
 * `mayDefer`, a large tree's edits are left for that job to find.
 */
export async function returnTree(
  worktree: Worktree,
  install: Install | CustomInstall,
  ledger: Ledger,
  { spares, mayDefer }: { spares: number; mayDefer: boolean },
): Promise<Notice[]> {
  const { repositoryId, root, source } = worktree;
  const rescue = (): Promise<Notice[]> => rescueEdits(worktree, ledger.made, ledger);
  const key = spares > 0 && 'manager' in install && returnableKey(root, install, ledger.made);
  if (!key) return rescue();
  const directories = treeDirectories(root, install);
  const isDeferred = mayDefer && isLarge(root, directories);
  const notices = isDeferred ? [] : await rescue();
  const pool = openPool(repositoryId, root);
  const work = startWork(pool);
  if (isDeferred)
    deferSearch(work, { repositoryId, root, source, directories, installedAt: ledger.installedAt });
  if (renameAll(root, work, directories)) publish(work, 'returned', { ...install, key });
  else {
    await discardSearched(work);
    if (isDeferred) notices.push(...(await rescue()));
  }
  if (!postponeJob(pool, key)) startSpareJob({ repositoryId, pool, install, key, spares });
  return notices;
}

/** Takes paths out of the worktree at once, and deletes them in the background. A link stays the user's. */
export function removeInBackground({ repositoryId, root }: Worktree, paths: string[]): void {
  const present = [...new Set(paths)].filter(
    (path) => lstatIfPresent(join(root, path)) && !linkedOutput(root, [path]),
  );
  if (present.length === 0) return;
  const work = startWork(openPool(repositoryId, root));
  if (!renameAll(root, work, present)) {
    for (const path of present) rmSync(join(root, path), { recursive: true, force: true });
  }
  discard(work);
}
