import { dirname, isAbsolute, join, resolve } from 'node:path';
import { readKeptEnvFiles } from '../effects/env-file.ts';
import { UsageError, WtEnvError } from '../shared/errors.ts';
import { ancestorsOf } from '../shared/paths.ts';
import { completed, type DownReport, type RemoveReport } from '../shared/reports.ts';
import { lstatIfPresent, realPath, removeEmptyDirectories } from '../system/files.ts';
import { unregisterWorktree } from '../system/git/checkout.ts';
import { withRepositoryLock } from '../system/git/config.ts';
import { isHeldElsewhere } from '../system/git/history.ts';
import { deleteBranch, findDefaultBranch } from '../system/git/refs.ts';
import { keepAutostash, readWorkingState, type WorkingState } from '../system/git/working-state.ts';
import { type GitWorktree, linkedGitDir, listWorktrees } from '../system/git/worktrees.ts';
import { keepRecoverable } from '../system/recoverable.ts';
import { deleteInBackground, listTrash, moveToTrash } from '../system/trash.ts';
import { type DownOptions, downLocked, downVanished } from './down.ts';
import { findTarget } from './remove/find-target.ts';
import { refuseLoss, refuseNested } from './remove/refusals.ts';
import { worthKeeping } from './remove/worth-keeping.ts';
import { type Checkout, openCheckout } from './support/checkout.ts';
import { nameOf } from './support/describe.ts';
import { withCheckoutLock } from './support/open-journal.ts';
import { reclaimInBackground } from './support/reclaim.ts';
import { mainCheckoutOf } from './support/source.ts';
import { sweepExcludes } from './support/sweep.ts';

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

const noSuchWorktree = (name: string): UsageError =>
  new UsageError(`There is no worktree ${name}.`, { hint: 'To see their names, run: wt-env ls' });

/** The branch goes before the registration, which is what lets an interrupted `rm` find its way back. */
async function dropFromGit(scene: Scene): Promise<RemoveReport['branch']> {
  const { target, commonDir, repositoryDir, main, worktrees } = scene;
  const { path, branch, head } = target;
  // All of the trash, so that what a killed `rm` left goes too.
  deleteInBackground(listTrash(repositoryDir, [dirname(path)]));
  const dropped = await withRepositoryLock(commonDir, async () => {
    const exists = branch !== undefined && head !== undefined && !/^0+$/.test(head);
    const isInUse =
      worktrees.some((other) => other !== target && other.branch === branch) ||
      ['main', 'master', (await findDefaultBranch(commonDir))?.branch].includes(branch);
    const deleted = exists && !isInUse && (await isHeldElsewhere(commonDir, head, branch));
    if (deleted) await deleteBranch(commonDir, branch, head);
    await unregisterWorktree(commonDir, path);
    removeEmptyDirectories(
      ancestorsOf(path).filter((folder) => `${folder}/`.startsWith(`${main}.worktrees/`)),
    );
    return exists ? { name: branch, deleted } : null;
  });
  // The worktree is gone whatever comes of this, and `gc` reports what stands in its way.
  await sweepExcludes(commonDir).catch(() => {});
  return dropped;
}

/** Git's present view: waiting for the lock, and teardown, take long enough for somebody to commit. */
async function refreshed(scene: Scene): Promise<Scene> {
  const worktrees = await listWorktrees(scene.commonDir);
  const target = worktrees.find(({ path }) => path === scene.target.path);
  if (target === undefined) throw noSuchWorktree(scene.target.path);
  refuseNested(target, worktrees);
  return { ...scene, target, worktrees };
}

async function removePresent(
  first: Scene,
  checkout: Checkout,
  options: RemoveOptions,
): Promise<RemoveReport> {
  const { commonDir, repositoryDir, main } = first;
  const { root: path, adminDir } = checkout;
  const { target } = await refreshed(first);
  const before = await readWorkingState(path);
  if (!options.force) await refuseLoss(target, before, commonDir, main ?? commonDir);
  await keepAutostash(commonDir, dirname(adminDir));
  const down = await downLocked(checkout, options, true);
  if (down.failures.length > 0) return { ...down, path, branch: null, recoverable: null };

  // A teardown command, a server as it stopped, or an editor may have written something meanwhile.
  const [scene, after] = await Promise.all([refreshed(first), readWorkingState(path)]);
  if (!options.force && scene.target.head !== target.head)
    await refuseLoss(scene.target, NOTHING, commonDir, main ?? commonDir);
  // Without our excludes, git now shows what they hid.
  const hidden = new Set(before.ignored);
  const edited = down.warnings.filter(({ kind }) => kind === 'kept-file');
  const paths = worthKeeping(
    path,
    [
      ...after.unsaved.filter((file) => !hidden.has(file)),
      ...edited.map(({ subject }) => subject),
      ...Object.keys(readKeptEnvFiles(adminDir)),
    ],
    [...hidden, ...after.ignored],
  );
  const folder = keepRecoverable(path, paths, nameOf(path, main), () => moveToTrash(path, repositoryDir));
  return {
    ...down,
    warnings: down.warnings.filter((warning) => !edited.includes(warning)),
    path,
    branch: await dropFromGit(scene),
    recoverable: paths.length > 0 ? { folder, paths } : null,
  };
}

async function removeVanished(scene: Scene, options: RemoveOptions): Promise<RemoveReport> {
  const { target, commonDir, main } = scene;
  if (!options.force) await refuseLoss(target, NOTHING, commonDir, main ?? commonDir);
  const down: DownReport = await downVanished(target.path, options);
  const branch = down.failures.length > 0 ? null : await dropFromGit(scene);
  // The journal of a worktree that was moved before it vanished has another path, and is found only now.
  if (down.path === null) reclaimInBackground(scene.repositoryDir);
  return { ...down, path: target.path, branch, recoverable: null };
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
  if (target === undefined || commonDir === undefined) throw noSuchWorktree(nameOrPath);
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
