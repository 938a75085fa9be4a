import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Install } from '../../shared/installs.ts';
import { lstatIfPresent } from '../files.ts';
import { treeDirectories } from './layout.ts';
import { linkedOutput } from './linked-output.ts';
import { renameAll } from './move-tree.ts';
import { discard, openPool, postponeJob, publish, startWork } from './pool.ts';
import { readSeal } from './seal.ts';
import type { Worktree } from './sources.ts';
import { startSpareJob } from './spare-job.ts';

/** Moves a sealed tree to the pool, where a background job proves it. `made` are the outputs that are ours. */
export function returnTree(
  { repositoryId, root }: Worktree,
  install: Install,
  made: string[],
  spares: number,
): void {
  if (spares === 0 || !install.reusable || linkedOutput(root, install.outputs)) return;
  const key = readSeal(root, install)?.key;
  const directories = treeDirectories(root, install);
  if (!key || !directories.every((directory) => made.includes(directory))) return;
  const pool = openPool(repositoryId, root);
  const work = startWork(pool);
  if (renameAll(root, work, directories)) publish(work, 'returned', { ...install, key });
  else discard(work);
  if (!postponeJob(pool, key)) startSpareJob({ repositoryId, pool, install, key, spares });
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
