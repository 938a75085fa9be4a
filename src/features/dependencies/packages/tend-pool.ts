import { claim, discard, publish, type Spare, sparesIn, startWork } from './pool.ts';
import { copyProven } from './reuse.ts';
import { discardSearched, finishSearch } from './set-aside.ts';
import { findSealed } from './sources.ts';
import type { SpareJob } from './spare-job.ts';
import { keepProven, sealedTree, survey } from './survey.ts';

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
  for (const { path } of byWorth.slice(job.spares && job.spares + 1)) await discardSearched(path);
}

/** The survey runs before the claim, so that a `new` which comes meanwhile still finds the spare. */
async function prove(spare: Spare, { install }: SpareJob): Promise<void> {
  const returned = sealedTree(spare.path, install, spare.key);
  const findings = returned && (await survey(returned, install).catch(() => undefined));
  const work = claim(spare.path);
  if (!work) return;
  await finishSearch(work, findings?.complete);
  if (!findings) return discard(work);
  keepProven(work, install, spare.key, findings);
  publish(work, 'ready', spare);
}

async function fill(job: SpareJob): Promise<void> {
  const { pool, install, key, fillFrom } = job;
  while (fillFrom && sparesFor(job).filter((spare) => spare.key === key).length < job.spares) {
    const source = findSealed(fillFrom, install, key);
    if (!source) return;
    const work = startWork(pool);
    try {
      await copyProven(source, work, install, key, {});
      publish(work, 'ready', { ...install, key });
    } catch {
      // The worktree was removed under us, or the disk is full. The next `up` tries again.
      return discard(work);
    }
  }
}

export async function tendPool(job: SpareJob): Promise<void> {
  await trim(job);
  for (const spare of sparesFor(job)) {
    if (spare.state === 'returned' && spare.key === job.key) await prove(spare, job);
  }
  await fill(job);
  await trim(job);
}
