import { dirname, isAbsolute, join, resolve } from 'node:path';
import { UsageError, WtEnvError } from '../shared/errors.ts';
import { completed, type DownReport, type RemoveReport } from '../shared/reports.ts';
import { ancestorsOf, lstatIfPresent, realPath, removeEmptyDirectories } from '../system/files.ts';
import { readWorkingState, unregisterWorktree, type WorkingState } from '../system/git/checkout.ts';
import { withRepositoryLock } from '../system/git/config.ts';
import { deleteBranch, isHeldElsewhere } from '../system/git/refs.ts';
import { type GitWorktree, linkedGitDir, listWorktrees } from '../system/git/worktrees.ts';
import { keepRecoverable } from '../system/recoverable.ts';
import { deleteInBackground, moveToTrash } from '../system/trash.ts';
import { type DownOptions, downLocked, downVanished } from './down.ts';
import { findTarget } from './remove/find-target.ts';
import { refuseLoss, refuseNested } from './remove/refusals.ts';
import { worthKeeping } from './remove/worth-keeping.ts';
import { type Checkout, openCheckout } from './support/checkout.ts';
import { nameOf } from './support/describe.ts';
import { readNote } from './support/notes.ts';
import { openJournal, withCheckoutLock } from './support/open-journal.ts';
import { mainCheckoutOf } from './support/source.ts';

export interface RemoveOptions extends Omit<DownOptions, 'dryRun'> {
  /** Removes it despite uncommitted work, a lock, or commits that no branch holds. */
  force?: boolean | undefined;
}

interface Scene {
  target: GitWorktree;
  commonDir: string;
  repositoryDir: string;
  main: string | undefined;
  worktrees: GitWorktree[];
}

const NOTHING: WorkingState = { unsaved: [], ignored: [] };

/** The branch goes before the registration, which is what lets an interrupted `rm` find its way back. */
function dropFromGit({ target, commonDir, main, worktrees }: Scene): Promise<RemoveReport['branch']> {
  const { path, branch, head } = target;
  return withRepositoryLock(commonDir, async () => {
    const exists = branch !== undefined && head !== undefined && !/^0+$/.test(head);
    const isInUse =
      worktrees.some((other) => other !== target && other.branch === branch) ||
      /^(?:main|master)$/.test(branch ?? '');
    const deleted = exists && !isInUse && (await isHeldElsewhere(commonDir, head, branch));
    if (deleted) await deleteBranch(commonDir, branch, head);
    await unregisterWorktree(commonDir, path);
    removeEmptyDirectories(
      ancestorsOf(path).filter((folder) => `${folder}/`.startsWith(`${main}.worktrees/`)),
    );
    return exists ? { name: branch, deleted } : null;
  });
}

async function removePresent(
  scene: Scene,
  checkout: Checkout,
  options: RemoveOptions,
): Promise<RemoveReport> {
  const { target, commonDir, repositoryDir, main } = scene;
  const { path } = target;
  let state = await readWorkingState(path);
  if (!options.force) await refuseLoss(target, state, commonDir, main ?? commonDir);
  const journal = openJournal(checkout);
  const hasCommands = journal && readNote(journal, 'teardown')?.length;
  const down = await downLocked(checkout, options, true);
  if (down.failures.length > 0) return { ...down, path, branch: null, recoverable: null };

  // A teardown command may have written something, such as a dump.
  if (hasCommands) state = await readWorkingState(path);
  const kept = [
    ...state.unsaved.filter((file) => lstatIfPresent(join(path, file))),
    ...worthKeeping(path, state.ignored),
  ];
  const recoverable =
    kept.length > 0 ? { folder: keepRecoverable(path, kept, nameOf(path, main)), paths: kept } : null;
  const trashed = moveToTrash(path, repositoryDir);
  const branch = await dropFromGit(scene).finally(() => deleteInBackground([trashed]));
  return {
    ...down,
    warnings: down.warnings.filter(({ kind }) => kind !== 'kept-file'),
    path,
    branch,
    recoverable,
  };
}

async function removeVanished(scene: Scene, options: RemoveOptions): Promise<RemoveReport> {
  const { target, commonDir, main } = scene;
  if (!options.force) await refuseLoss(target, NOTHING, commonDir, main ?? commonDir);
  const down: DownReport = await downVanished(target.path, options);
  return {
    ...down,
    path: target.path,
    branch: down.failures.length > 0 ? null : await dropFromGit(scene),
    recoverable: null,
  };
}

/** Takes a worktree down, removes it, and deletes its branch if that loses no commit. */
export async function remove(nameOrPath: string, options: RemoveOptions = {}): Promise<RemoveReport> {
  const cwd = options.cwd ?? '.';
  const isPath = isAbsolute(nameOrPath) || nameOrPath.startsWith('.');
  const named = resolve(cwd, nameOrPath);
  const here = await openCheckout(isPath && linkedGitDir(named) ? named : cwd);
  const { commonDir, repositoryDir } = here;
  const worktrees = commonDir === undefined ? [] : await listWorktrees(commonDir);
  const main = commonDir && (await mainCheckoutOf(commonDir, worktrees));
  const target = findTarget(nameOrPath, cwd, worktrees, main, repositoryDir);
  if (target === undefined || commonDir === undefined) {
    throw new UsageError(`There is no worktree ${nameOrPath}.`, {
      hint: 'To see their names, run: wt-env ls',
    });
  }
  if (target === worktrees[0] || target.path === main) {
    throw new WtEnvError(`Not removing ${target.path}: it is the main checkout.`, {
      hint: 'To see the worktrees, run: wt-env ls',
    });
  }
  refuseNested(target, worktrees);
  const scene = { target, commonDir, repositoryDir, main, worktrees };
  if (!lstatIfPresent(target.path)) return completed(await removeVanished(scene, options));
  const gitDir = linkedGitDir(target.path);
  if (gitDir === undefined || realPath(dirname(dirname(gitDir))) !== commonDir) {
    throw new WtEnvError(`Not removing ${target.path}: it is no longer this repository's worktree.`, {
      hint: 'Run `git worktree repair` or `git worktree prune`, then: wt-env gc',
    });
  }
  const checkout: Checkout = {
    ...here,
    root: target.path,
    directory: '.',
    role: 'worktree',
    adminDir: join(realPath(gitDir), 'wt-env'),
  };
  return completed(await withCheckoutLock(checkout, options, () => removePresent(scene, checkout, options)));
}
