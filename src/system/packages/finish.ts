import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import type { Install } from '../../shared/installs.ts';
import type { Environment } from '../exec.ts';
import { lstatIfPresent } from '../files.ts';
import { mainDirectory, treeDirectories } from './layout.ts';
import type { Ledger } from './ledger.ts';
import { MANAGERS } from './managers.ts';
import { lifecycleScripts, readJson } from './manifest.ts';
import { discard, openPool, sparesIn, startWork } from './pool.ts';
import type { Worktree } from './prepare.ts';
import { projectConfig, reuseKey, userConfig } from './reuse-key.ts';
import { readSeal, removeSeal, writeSeal } from './seal.ts';
import { startSpareJob } from './spare-job.ts';
import { isCacheTainted } from './tainted-cache.ts';

type Run = (command: string[], env: Environment) => Promise<void>;

/** The root's scripts by `npm run`, a second faster than an install. `undefined` where only npm knows best. */
function npmScriptCommands(root: string, install: Install): string[][] | undefined {
  const directory = join(root, install.directory);
  const settings = projectConfig(install, root) + userConfig(install);
  if (/ignore.scripts/i.test(settings) || existsSync(join(directory, 'binding.gyp'))) return undefined;
  const events = lifecycleScripts(readJson(join(directory, 'package.json'))).map(([event]) => event);
  // `npm run install` runs `preinstall` and `postinstall` itself.
  return events
    .filter(
      (event) =>
        !event.startsWith('pnpm:') && !events.some((main) => [`pre${main}`, `post${main}`].includes(event)),
    )
    .map((event) => ['npm', 'run', event]);
}

function commandsFor(root: string, install: Install, stage: Ledger['stage']): string[][] {
  const { install: frozen, mend, record = '' } = MANAGERS[install.manager];
  if (stage === 'install' || !mend) return [frozen];
  const scriptsOnly = install.manager === 'npm' ? npmScriptCommands(root, install) : [frozen];
  if (stage === 'scripts' && scriptsOnly) return scriptsOnly;
  rmSync(join(root, mainDirectory(install), record), { force: true });
  return [mend];
}

/** What the project's own scripts do to the packages stays outside the seal, where the record shows it. */
function cutoffAfterRun(root: string, install: Install, earlier: number): number {
  const { record } = MANAGERS[install.manager];
  const written = record && lstatIfPresent(join(root, mainDirectory(install), record))?.mtimeMs;
  return install.scripted.length > 0 && written ? Math.max(earlier, written) : Date.now();
}

/** Runs what the ledger says is left, and seals the tree if all of it is known to be the manager's work. */
export async function finishTree(
  worktree: Worktree,
  install: Install,
  ledger: Ledger,
  run: Run,
): Promise<void> {
  const { repositoryId, root, source } = worktree;
  const { env, cacheVariable } = MANAGERS[install.manager];
  const seal = install.reusable ? readSeal(root, install) : undefined;
  const isKnown =
    ledger.stage === 'install'
      ? install.manager === 'npm' || treeDirectories(root, install).length === 0
      : seal !== undefined && ledger.pid === process.pid;
  if (seal) removeSeal(root, install);
  const isTainted = cacheVariable && (await isCacheTainted(source, install).catch(() => true));
  const cache = isTainted ? startWork(openPool(repositoryId, root)) : undefined;
  try {
    for (const command of commandsFor(root, install, ledger.stage)) {
      await run(command, { ...env, ...(isTainted && { [cacheVariable]: cache }) });
    }
  } finally {
    if (cache) discard(cache);
  }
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
  startSpareJob({ repositoryId, pool, install, key, spares, fillFrom: { root, source, commonDir } });
}
