import { rm } from 'node:fs/promises';
import { withLock } from '../../../system/lock.ts';
import { awaitLull, claim, closePools, leftoversIn, poolsOf, sparesIn } from './pool.ts';
import { finishSearch } from './set-aside.ts';
import type { SpareJob } from './spare-job.ts';

export interface SpareCount {
  directory: string;
  manager: string;
  count: number;
}

const PAUSE_MS = 500;
const PAUSE_PER_SPARE_MS = 300;
const LIFETIME_MS = 7 * 24 * 60 * 60 * 1000;

export function listSpares(repositoryId: string): SpareCount[] {
  const counts = new Map<string, SpareCount>();
  for (const { directory, manager } of poolsOf(repositoryId).flatMap(sparesIn)) {
    const name = `${manager}:${directory}`;
    counts.set(name, { directory, manager, count: (counts.get(name)?.count ?? 0) + 1 });
  }
  return [...counts.values()];
}

/** Deletes the spares that nothing has used for a week, or all of them, and gives their paths. */
export async function expireSpares(
  repositoryId: string,
  { dryRun = false, all = false }: { dryRun?: boolean; all?: boolean },
): Promise<string[]> {
  const pools = poolsOf(repositoryId);
  const expired = pools.flatMap(sparesIn).filter(({ since }) => all || Date.now() - since > LIFETIME_MS);
  const paths = expired.map(({ path }) => path);
  if (dryRun) return paths;
  for (const path of [...paths, ...pools.flatMap(leftoversIn)]) {
    const claimed = claim(path);
    if (!claimed) continue;
    await finishSearch(claimed);
    await rm(claimed, { recursive: true, force: true, maxRetries: 3 });
  }
  if (all) closePools(repositoryId);
  return paths;
}

export async function runSpareJob(request: unknown): Promise<void> {
  const job = request as SpareJob;
  // Copying would slow the commands that are still running: about as many as the user wants spares.
  const pause = PAUSE_MS + Math.min(job.spares, 16) * PAUSE_PER_SPARE_MS;
  if (job.fillFrom) await awaitLull(job.pool, job.key, pause);
  const { tendPool } = await import('./tend-pool.ts');
  await withLock(`spares-${job.repositoryId}`, async () => {
    await tendPool(job);
    await expireSpares(job.repositoryId, {});
  });
}
