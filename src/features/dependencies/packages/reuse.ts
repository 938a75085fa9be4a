import { rmSync } from 'node:fs';
import type { Install } from '../installs.ts';
import { type CopyOptions, copyTree } from './copy-tree.ts';
import { treeDirectories } from './layout.ts';
import { canRelocate, moveIn } from './move-tree.ts';
import { claim, discard, sparesIn, startWork } from './pool.ts';
import { readSeal } from './seal.ts';
import { finishSearch } from './set-aside.ts';
import { type Checkouts, findSealed, findUsersTree } from './sources.ts';
import { type CandidateTree, keepProven, sealedTree, survey } from './survey.ts';

export interface Reused {
  complete: boolean;
  /** False when the manager has yet to compare the tree with the lockfile. */
  confirmed: boolean;
}

/** Leaves a proven, sealed copy of a tree in `work`. */
export async function copyProven(
  source: CandidateTree,
  work: string,
  install: Install,
  key: string,
  options: CopyOptions,
): Promise<void> {
  await copyTree(source.base, work, install, options);
  // After the copy and not beside it: an edit between a file's check and its copy would get through.
  const findings = await survey(source, install);
  // Another tree may have taken this one's place meanwhile.
  const now = source.sealed ? sealedTree(source.base, install, key) : source;
  if (now?.cutoff !== source.cutoff) throw new Error(`The packages in ${source.base} were replaced.`);
  keepProven(work, install, key, { ...findings, complete: findings.complete && now.complete });
}

/** A proven tree in the pool, which is this process's alone. */
interface Taken {
  work: string;
  confirmed: boolean;
}

const MOST_SOURCES = 3;

/** A sibling may be set up, changed or removed while we read it. Another source is still far quicker than an install. */
async function copyFromCheckout(
  checkouts: Checkouts,
  pool: string,
  install: Install,
  key: string,
  options: CopyOptions,
): Promise<Taken | undefined> {
  for (let tried = 1; ; tried++) {
    const source = findSealed(checkouts, install, key) ?? findUsersTree(checkouts, install);
    if (!source) return undefined;
    const work = startWork(pool);
    try {
      await copyProven(source, work, install, key, options);
      return { work, confirmed: source.sealed || install.manager === 'npm' };
    } catch (error) {
      discard(work);
      if (!source.sealed || tried === MOST_SOURCES || options.signal?.aborted) throw error;
    }
  }
}

async function takeSpare(pool: string, install: Install, key: string): Promise<Taken | undefined> {
  for (const spare of sparesIn(pool).filter((spare) => spare.key === key)) {
    const work = claim(spare.path);
    if (!work) continue;
    const returned = spare.state === 'returned' && sealedTree(work, install, key);
    const findings = returned ? await survey(returned, install).catch(() => undefined) : undefined;
    await finishSearch(work, findings?.complete);
    if (findings) keepProven(work, install, key, findings);
    if (findings || spare.state === 'ready') return { work, confirmed: true };
    discard(work);
  }
  return undefined;
}

/** Puts a spare, a sibling's tree or the source's in the worktree. `undefined` when none is proven. */
export async function reuseTree(
  checkouts: Checkouts,
  pool: string,
  install: Install,
  key: string,
  options: CopyOptions,
): Promise<Reused | undefined> {
  // A background job may publish a spare under a new name just as we reach for the old one.
  const taken =
    (await takeSpare(pool, install, key)) ??
    (await takeSpare(pool, install, key)) ??
    (await copyFromCheckout(checkouts, pool, install, key, options));
  if (!taken) return undefined;
  const { work, confirmed } = taken;
  try {
    const seal = readSeal(work, install);
    if (!seal?.located || (seal.located.length > 0 && ![seal.origin, checkouts.root].every(canRelocate))) {
      return undefined;
    }
    await moveIn(work, checkouts.root, install, { ...seal, complete: seal.complete && confirmed });
    if (treeDirectories(work, install).length === 0) rmSync(work, { recursive: true });
    return { complete: seal.complete, confirmed };
  } finally {
    discard(work);
  }
}
