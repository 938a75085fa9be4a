import { join } from 'node:path';
import { asWtEnvError } from '../../../shared/errors.ts';
import { lstatIfPresent } from '../../../system/files.ts';
import type { Install } from '../installs.ts';
import type { CopyOptions } from './copy-tree.ts';
import { mainDirectory } from './layout.ts';
import type { Ledger } from './ledger.ts';
import { compareNpmRecord } from './npm-record.ts';
import { openPool } from './pool.ts';
import { removeInBackground } from './retire.ts';
import { type Reused, reuseTree } from './reuse.ts';
import { reuseKey } from './reuse-key.ts';
import { readSeal } from './seal.ts';
import type { Worktree } from './sources.ts';

export const treeOutputs = ({ outputs }: Install): string[] =>
  outputs.filter((path) => path.endsWith('node_modules'));

/** After `npm install some-package` in the worktree the lockfile is new, and the tree already right. */
export function userHasInstalled(root: string, install: Install): boolean {
  const record = lstatIfPresent(join(root, mainDirectory(install), '.package-lock.json'));
  const lockfile = lstatIfPresent(join(root, install.directory, 'package-lock.json'));
  const cutoff = readSeal(root, install)?.cutoff ?? 0;
  const [recordedAt, lockedAt] = [record?.mtimeMs ?? 0, lockfile?.mtimeMs ?? 0];
  return Math.min(recordedAt, lockedAt) > cutoff && compareNpmRecord(root, root, install)?.complete === true;
}

function workLeft({ directory, scripted }: Install, { complete, confirmed }: Reused): Ledger['stage'] {
  if (!complete || scripted.some((path) => path !== directory)) return 'mend';
  return scripted.length > 0 || !confirmed ? 'scripts' : 'done';
}

/** Reuses a tree in a worktree that has none, and says what is left to run. */
export async function prepareTree(
  worktree: Worktree,
  install: Install,
  options: CopyOptions & { onFailure: (reason: string) => void },
): Promise<Ledger['stage']> {
  const { repositoryId, root, source } = worktree;
  try {
    const key = reuseKey(install, root, source);
    const reused = await reuseTree(worktree, openPool(repositoryId, root), install, key, options);
    return reused ? workLeft(install, reused) : 'install';
  } catch (error) {
    removeInBackground(worktree, treeOutputs(install));
    options.signal?.throwIfAborted();
    // The source may change or go while we read it. The manager needs no source.
    options.onFailure(asWtEnvError(error).message);
    return 'install';
  }
}
