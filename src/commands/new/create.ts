import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CONFIG_INPUTS, loadConfig, type ProjectReader, readerOf } from '../../config/load-config.ts';
import type { Config } from '../../config/types.ts';
import { asWtEnvError, WtEnvError } from '../../shared/errors.ts';
import { ancestorsOf } from '../../shared/paths.ts';
import { preloadDriver } from '../../system/databases/session.ts';
import {
  listIfPresent,
  lstatIfPresent,
  readBytes,
  removeEmptyDirectories,
  withinLimit,
} from '../../system/files.ts';
import { addEmptyWorktree, checkOutFiles, unregisterWorktree } from '../../system/git/checkout.ts';
import { withRepositoryLock } from '../../system/git/config.ts';
import { readCommitted } from '../../system/git/files.ts';
import { deleteBranch } from '../../system/git/refs.ts';
import { coneFor, writeSparse } from '../../system/git/sparse.ts';
import { linkedGitDir } from '../../system/git/worktrees.ts';
import type { StartingPoint } from './starting-point.ts';

/** The config that `up` will find, read before anything is made so that a fault in it changes nothing. */
export async function configAt(commit: string, source: string, trusted: boolean): Promise<Config> {
  if (!trusted) return loadConfig(readerOf(source), source);
  const files = await readCommitted(source, commit, CONFIG_INPUTS);
  const reader: ProjectReader = (path, maxBytes) => {
    withinLimit(path, files.get(path)?.length ?? 0, maxBytes);
    return { file: path, text: files.get(path) };
  };
  return loadConfig(reader, source);
}

/** Tells a checkout of ours that was cut short from the user's own `--no-checkout`, whose files must stay. */
const BEGUN = 'checkout-begun';

/** Git writes the index last, so a worktree without one was never checked out. */
export function isHalfMade(path: string): boolean {
  const gitDir = linkedGitDir(path);
  if (
    gitDir === undefined ||
    lstatIfPresent(join(gitDir, 'index')) ||
    lstatIfPresent(join(gitDir, 'wt-env', 'id'))
  )
    return false;
  return lstatIfPresent(join(gitDir, BEGUN)) !== undefined || listIfPresent(path).length === 1;
}

export async function finishCheckout(
  source: string,
  path: string,
  commonDir: string,
  { sparse }: Config,
  signal: AbortSignal | undefined,
): Promise<void> {
  writeFileSync(join(linkedGitDir(path) ?? path, BEGUN), '');
  // Narrowing first means that nothing is checked out only to be removed.
  if (sparse.length > 0) await writeSparse(path, commonDir, coneFor(sparse));
  await Promise.all([
    checkOutFiles(path, signal),
    preloadDriver(readBytes(join(source, '.env'))?.toString() ?? ''),
  ]);
}

/** Makes the worktree, or leaves no trace of it. */
export async function createWorktree(
  source: string,
  commonDir: string,
  path: string,
  point: StartingPoint,
  config: Config,
  signal: AbortSignal | undefined,
): Promise<void> {
  const madeParents = ancestorsOf(path).filter((directory) => !lstatIfPresent(directory));
  let isRegistered = false;
  try {
    await withRepositoryLock(commonDir, async () => {
      mkdirSync(dirname(path), { recursive: true });
      await addEmptyWorktree(source, path, point);
    });
    isRegistered = true;
    await finishCheckout(source, path, commonDir, config, signal);
  } catch (error) {
    await withRepositoryLock(commonDir, async () => {
      if (isRegistered) {
        rmSync(path, { recursive: true, force: true });
        await unregisterWorktree(commonDir, path);
      }
      // Git makes the branch first, so it may be there even though adding failed.
      if (point.start !== undefined)
        await deleteBranch(commonDir, point.branch, point.commit).catch(() => {});
      removeEmptyDirectories(madeParents);
    });
    signal?.throwIfAborted();
    throw new WtEnvError(
      `Could not make the worktree, and left nothing behind. ${asWtEnvError(error).message}`,
      { hint: asWtEnvError(error).hint, cause: error },
    );
  }
}
