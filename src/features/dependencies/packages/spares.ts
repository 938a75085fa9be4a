import { rm } from 'node:fs/promises';
import type { ListReport } from '../../../shared/reports.ts';
import { withLock } from '../../../system/lock.ts';
import {
  closePools,
  discard,
  leftoversIn,
  poolsOf,
  publish,
  type Spare,
  type SpareJob,
  sparesIn,
  startWork,
  takeEntry,
  waitForPause,
} from './pool.ts';
import { copyVerified } from './reuse.ts';
import { discardAfterSearch, finishSearch } from './set-aside.ts';
import { findSealed } from './sources.ts';
import { keepVerified, sealedTree, verifyTree } from './verify.ts';

const PAUSE_MS = 500;
const PAUSE_PER_SPARE_MS = 300;
const LIFETIME_MS = 7 * 24 * 60 * 60 * 1000;

export function listSpares(repositoryId: string): ListReport['spares'] {
  const counts = new Map<string, ListReport['spares'][number]>();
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
    const taken = takeEntry(path);
    if (!taken) continue;
    await finishSearch(taken);
    await rm(taken, { recursive: true, force: true, maxRetries: 3 });
  }
  if (all) closePools(repositoryId);
  return paths;
}

/** The background job: verifies returned trees, and brings the pool to the wanted number of spares. */
export async function runSpareJob(request: unknown): Promise<void> {
  const job = request as SpareJob;
  // Copying would slow the commands that are still running: about as many as the user wants spares.
  const pause = PAUSE_MS + Math.min(job.spares, 16) * PAUSE_PER_SPARE_MS;
  if (job.fillFrom) await waitForPause(job.pool, job.key, pause);
  await withLock(`spares-${job.repositoryId}`, async () => {
    await trim(job);
    for (const spare of sparesFor(job))
      if (spare.state === 'returned' && spare.key === job.key) await verifySpare(spare, job);
    await fill(job);
    await trim(job);
    await expireSpares(job.repositoryId, {});
  });
}

function sparesFor({ pool, install }: SpareJob): Spare[] {
  return sparesIn(pool).filter(
    ({ directory, manager }) => directory === install.directory && manager === install.manager,
  );
}

/**
 * One more than `spares` may stay. A tree that comes back usually finds its replacement made already, and
 * keeping both means that the next `new` and `rm` copy and delete nothing.
 */
async function trim(job: SpareJob): Promise<void> {
  const isCurrent = (spare: Spare): number => Number(spare.key === job.key);
  const byWorth = sparesFor(job).sort((a, b) => isCurrent(b) - isCurrent(a) || b.since - a.since);
  for (const { path } of byWorth.slice(job.spares && job.spares + 1)) await discardAfterSearch(path);
}

/** It verifies before it takes the entry, so that a `new` which comes meanwhile still finds the spare. */
async function verifySpare(spare: Spare, { install }: SpareJob): Promise<void> {
  const returned = sealedTree(spare.path, install, spare.key);
  const findings = returned && (await verifyTree(returned, install).catch(() => undefined));
  const work = takeEntry(spare.path);
  if (!work) return;
  await finishSearch(work, findings?.complete);
  if (!findings) return discard(work);
  keepVerified(work, install, spare.key, findings);
  publish(work, 'ready', spare);
}

async function fill(job: SpareJob): Promise<void> {
  const { pool, install, key, fillFrom } = job;
  while (fillFrom && sparesFor(job).filter((spare) => spare.key === key).length < job.spares) {
    const source = findSealed(fillFrom, install, key);
    if (!source) return;
    const work = startWork(pool);
    try {
      await copyVerified(source, work, install, key, {});
      publish(work, 'ready', { ...install, key });
    } catch {
      // The worktree was removed under us, or the disk is full. The next `up` tries again.
      return discard(work);
    }
  }
}
