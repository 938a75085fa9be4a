import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { CONFIG_INPUTS, loadConfig, type ProjectReader, readerOf } from '../../config/load-config.ts';
import type { Config } from '../../config/types.ts';
import { asWtEnvError, WtEnvError } from '../../shared/errors.ts';
import { ancestorsOf } from '../../shared/paths.ts';
import { listIfPresent, lstatIfPresent, removeEmptyDirectories, withinLimit } from '../../system/files.ts';
import { addEmptyWorktree, checkOutFiles, linkCryptKeys } from '../../system/git/checkout.ts';
import { withRepositoryLock } from '../../system/git/config.ts';
import { readCommitted } from '../../system/git/files.ts';
import { NO_HOOK_FILES, noHooks } from '../../system/git/hooks.ts';
import { createBranch, deleteBranch, setUpstream } from '../../system/git/refs.ts';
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

/** This file tells our own interrupted checkout apart from a user's `--no-checkout`, whose files must stay. */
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

export interface Creation {
  source: string;
  commonDir: string;
  path: string;
  config: Config;
  /** Whether the commit's code may run. */
  trusted: boolean;
  signal: AbortSignal | undefined;
  /** Called once git is writing the files, which leaves this process idle. */
  meanwhile(): void;
}

export async function finishCheckout(creation: Creation): Promise<void> {
  const { source, commonDir, path, config, trusted, signal } = creation;
  const gitDir = linkedGitDir(path) ?? path;
  writeFileSync(join(gitDir, BEGUN), '');
  linkCryptKeys(linkedGitDir(source) ?? commonDir, gitDir);
  // Setting up the sparse checkout first means that nothing is checked out only to be removed.
  if (config.sparse.length > 0) await writeSparse(path, commonDir, coneFor(config.sparse));
  const writing = checkOutFiles(path, { signal, config: trusted ? NO_HOOK_FILES : await noHooks(path) });
  creation.meanwhile();
  await writing;
}

/** The directory itself stays, since it may have been there before. */
function emptyAndUnregister(path: string): void {
  const gitDir = linkedGitDir(path);
  for (const made of [...listIfPresent(path).map((name) => join(path, name)), ...(gitDir ? [gitDir] : [])])
    rmSync(made, { recursive: true, force: true });
  if (gitDir) removeEmptyDirectories([dirname(gitDir)]);
}

/** Makes the worktree. If that fails, it undoes the steps that had succeeded, and nothing else. */
export async function createWorktree(
  creation: Creation,
  { branch, commit, isNew, upstream }: StartingPoint,
): Promise<void> {
  const { source, commonDir, path, trusted, signal } = creation;
  const madeDirectories = [...ancestorsOf(path), path].filter((directory) => !lstatIfPresent(directory));
  const undo: (() => unknown)[] = [() => removeEmptyDirectories(madeDirectories)];
  const options = trusted ? {} : { config: await noHooks(source) };
  try {
    await withRepositoryLock(commonDir, async () => {
      if (isNew) {
        await createBranch(source, branch, commit, options);
        undo.push(() => deleteBranch(commonDir, branch, commit).catch(() => {}));
      }
      if (upstream) await setUpstream(source, branch, upstream);
      mkdirSync(dirname(path), { recursive: true });
      await addEmptyWorktree(source, path, branch, options);
      undo.push(() => emptyAndUnregister(path));
    });
    await finishCheckout(creation);
  } catch (error) {
    await withRepositoryLock(commonDir, async () => {
      for (const step of undo.toReversed()) await step();
    });
    signal?.throwIfAborted();
    throw new WtEnvError(
      `Could not make the worktree, and left nothing behind. ${asWtEnvError(error).message}`,
      { hint: asWtEnvError(error).hint, cause: error },
    );
  }
}
