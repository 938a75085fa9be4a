import { rm } from 'node:fs/promises';
import { claim, leftoversIn, poolsOf, sparesIn } from './pool.ts';

export interface SpareCount {
  directory: string;
  manager: string;
  count: number;
}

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
  for (const path of dryRun ? [] : [...paths, ...pools.flatMap(leftoversIn)]) {
    const claimed = claim(path);
    if (claimed) await rm(claimed, { recursive: true, force: true });
  }
  return paths;
}

export async function runSpareJob(request: unknown): Promise<void> {
  await expireSpares((request as { repositoryId: string }).repositoryId, {});
}
