import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Environment } from '../../../system/exec.ts';
import { lstatIfPresent } from '../../../system/files.ts';
import type { Install } from '../installs.ts';
import { commandsFor } from './commands.ts';
import { isCacheTainted, unshareFiles } from './hard-links.ts';
import { mainDirectory, treeDirectories } from './layout.ts';
import type { Ledger } from './ledger.ts';
import { MANAGERS } from './managers.ts';
import { announceJob, discard, openPool, postponeJob, sparesIn, startWork } from './pool.ts';
import { reuseKey } from './reuse-key.ts';
import { readSeal, removeSeal, writeSeal } from './seal.ts';
import type { Worktree } from './sources.ts';
import { startSpareJob } from './spare-job.ts';

type Run = (command: string[], env: Environment) => Promise<void>;

/** What the project's own scripts do to the packages stays outside the seal. The manager wrote last before them. */
function cutoffAfterRun(root: string, install: Install, earlier: number): number {
  if (install.scripted.length === 0) return Date.now();
  const { record, lastWritten = record } = MANAGERS[install.manager];
  const written = lastWritten && lstatIfPresent(join(root, mainDirectory(install), lastWritten))?.mtimeMs;
  return Math.max(earlier, written || 0);
}

/** Runs what the ledger says is left, and seals the tree if all of it is known to be the manager's work. */
export async function finishTree(
  worktree: Worktree,
  install: Install,
  ledger: Ledger,
  run: Run,
): Promise<void> {
  const { repositoryId, root, source } = worktree;
  const { env, cacheVariable, hardLinks } = MANAGERS[install.manager];
  const seal = install.reusable ? readSeal(root, install) : undefined;
  const isKnown =
    ledger.stage === 'install'
      ? install.manager === 'npm' || treeDirectories(root, install).length === 0
      : seal !== undefined && ledger.pid === process.pid;
  if (seal) removeSeal(root, install);
  const isTainted =
    ledger.stage !== 'scripts' && cacheVariable && (await isCacheTainted(source, install).catch(() => true));
  const cache = isTainted ? startWork(openPool(repositoryId, root)) : undefined;
  try {
    for (const command of commandsFor(root, install, ledger.stage)) {
      await run(command, { ...env, ...(isTainted && { [cacheVariable]: cache }) });
    }
  } finally {
    if (cache) discard(cache);
  }
  if (hardLinks) await unshareFiles(root, install);
  if (!install.reusable || !isKnown || !existsSync(join(root, mainDirectory(install)))) return;
  const cutoff = cutoffAfterRun(root, install, seal?.cutoff ?? 0);
  writeSeal(root, install, { key: reuseKey(install, root, source), cutoff, origin: root, complete: true });
}

/** Starts a background job when the pool has too few spares like this worktree's tree, or any too many. */
export function replenish(worktree: Worktree, install: Install, spares: number): void {
  const { repositoryId, root, source, commonDir } = worktree;
  const key = install.reusable && readSeal(root, install)?.key;
  if (!key) return;
  const pool = openPool(repositoryId, root);
  const count = sparesIn(pool).filter((spare) => spare.key === key).length;
  if (count >= spares && count <= spares + Math.sign(spares)) return;
  if (postponeJob(pool, key)) return;
  announceJob(pool, key);
  startSpareJob({ repositoryId, pool, install, key, spares, fillFrom: { root, source, commonDir } });
}
