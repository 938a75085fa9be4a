import { dirname, isAbsolute, resolve } from 'node:path';
import { readKeptEnvFiles } from '../features/env/effects/env-file.ts';
import type { Notice } from '../features/notices.ts';
import { UsageError, WtEnvError } from '../shared/errors.ts';
import { listed } from '../shared/listed.ts';
import { orNothing } from '../shared/or-nothing.ts';
import { completed, type RemoveReport } from '../shared/reports.ts';
import { shellQuote } from '../shared/shell-quote.ts';
import { listIfPresent, lstatIfPresent, realPath } from '../system/files.ts';
import { keepAutostash, readWorkingState, type WorkingState } from '../system/git/working-state.ts';
import { linkedGitDir, listWorktrees, registeredGitDir, registeredRoot } from '../system/git/worktrees.ts';
import { keepRecoverable } from '../system/recoverable.ts';
import { moveToTrash } from '../system/trash.ts';
import { deleteAsRoot } from '../system/undeletable.ts';
import { sizeOf } from '../system/walk.ts';
import { type Checkout, openCheckout, worktreeBeside } from '../worktree/checkout.ts';
import { nameOf } from '../worktree/describe.ts';
import { withCheckoutLock } from '../worktree/open-journal.ts';
import { reclaimVanished } from '../worktree/reclaim/vanished.ts';
import { dropFromGit, type Scene } from '../worktree/remove/drop-from-git.ts';
import { editedPackages } from '../worktree/remove/edited-packages.ts';
import { findTarget } from '../worktree/remove/find-target.ts';
import { lookInside } from '../worktree/remove/look-inside.ts';
import { refuseLoss, refuseNested, refuseStuck } from '../worktree/remove/refusals.ts';
import { worthKeeping } from '../worktree/remove/worth-keeping.ts';
import { mainCheckoutOf } from '../worktree/source.ts';
import { type DownOptions, downLocked } from './down.ts';

export interface RemoveOptions extends Omit<DownOptions, 'dryRun'> {
  /** Removes it despite uncommitted work, a lock, commits that no branch holds, or what cannot be read, reached or deleted. */
  force?: boolean | undefined;
}

const NOTHING: WorkingState = { unsaved: [], ignored: [] };

const noSuchWorktree = (name: string): UsageError =>
  new UsageError(`There is no worktree ${name}.`, { hint: 'To see their names, run: wt-env ls' });

/** Git's present view: waiting for the lock, and teardown, take long enough for somebody to commit. */
async function refreshed(scene: Scene): Promise<Scene> {
  const worktrees = await listWorktrees(scene.commonDir);
  const target = worktrees.find(({ path }) => path === scene.target.path);
  if (target === undefined) throw noSuchWorktree(scene.target.path);
  refuseNested(target, worktrees);
  return { ...scene, target, worktrees };
}

/** When git cannot tell, as with a damaged index, every file may be unsaved. */
function stateOf(path: string, { force }: RemoveOptions): Promise<WorkingState> {
  return readWorkingState(path).catch((error) => {
    if (force) return { unsaved: listIfPresent(path).filter((name) => name !== '.git'), ignored: [] };
    throw new WtEnvError(`Not removing ${path}, which may have uncommitted work: ${error.message}`, {
      hint: `To remove it and keep every file recoverable, run: wt-env rm --force ${shellQuote(path)}`,
    });
  });
}

/** `down` hands `node_modules` to the pool of spares, so a repository in it must leave first. */
function rescueFromPackages(path: string, repositories: string[], name: string): Notice[] {
  const paths = repositories.filter((repository) => /(?:^|\/)node_modules\//.test(repository));
  if (paths.length === 0) return [];
  return [
    {
      kind: 'set-aside',
      subject: listed(paths),
      detail: keepRecoverable(path, paths, `${name}-packages`, () => {}),
    },
  ];
}

async function removePresent(
  first: Scene,
  checkout: Checkout,
  options: RemoveOptions,
): Promise<RemoveReport> {
  const { commonDir, repositoryDir, main } = first;
  const { root: path, adminDir } = checkout;
  const name = nameOf(path, main);
  const { target } = await refreshed(first);
  const before = await stateOf(path, options);
  const { repositories, undeletable } = lookInside(path, [...before.unsaved, ...before.ignored]);
  if (!options.force) {
    await refuseLoss(target, before, commonDir, main ?? commonDir);
    refuseStuck(path, undeletable);
  }
  await keepAutostash(commonDir, dirname(adminDir));
  const rescued = rescueFromPackages(path, repositories, name);
  const down = await downLocked(checkout, options, true);
  down.warnings.push(...rescued);
  if (down.failures.length > 0) return { ...down, path, branch: null, recoverable: null };

  // A teardown command, a server as it stopped, or an editor may have written something meanwhile.
  const [scene, after] = await Promise.all([refreshed(first), stateOf(path, options)]);
  if (!options.force && scene.target.head !== target.head)
    await refuseLoss(scene.target, NOTHING, commonDir, main ?? commonDir);
  // Without our excludes, git now shows what they hid.
  const hidden = new Set(before.ignored);
  const edited = down.warnings.filter(({ kind }) => kind === 'kept-file');
  const warnings = down.warnings.filter((warning) => !edited.includes(warning));
  const unsaved = after.unsaved.filter((file) => !hidden.has(file));
  // If the list of an earlier `down` is damaged, its files are still kept, as ignored ones.
  const keptEarlier = Object.keys(orNothing(() => readKeptEnvFiles(adminDir)) ?? {});
  const work = [
    ...unsaved,
    ...edited.map(({ subject }) => subject),
    ...keptEarlier,
    ...repositories,
    ...(await editedPackages(path, main ?? commonDir, after.ignored)),
  ];
  const paths = worthKeeping(path, work, [...hidden, ...after.ignored]);
  const folder = keepRecoverable(path, paths, name, () => {
    const trash = moveToTrash(path, repositoryDir);
    if (undeletable.length > 0)
      warnings.push({ kind: 'undeletable', subject: trash, command: deleteAsRoot([trash]) });
  });
  const branch = await dropFromGit(scene, () => dirname(adminDir));
  const recoverable = paths.length > 0 ? { folder, paths, bytes: sizeOf(folder) } : null;
  return { ...down, warnings, path, branch, recoverable };
}

/** For a worktree whose directory is gone, or is no longer linked to this repository. No file is touched. */
async function removeVanished(scene: Scene, options: RemoveOptions): Promise<RemoveReport> {
  const { target, commonDir, main } = scene;
  const { path } = target;
  const isOccupied = lstatIfPresent(path) !== undefined;
  if (isOccupied && !options.force) {
    throw new WtEnvError(`Not removing ${path}: it is no longer linked to this repository.`, {
      hint: `To link it again, run \`git worktree repair\`. To give up its data and leave its files, run: wt-env rm --force ${shellQuote(path)}`,
    });
  }
  if (!options.force) await refuseLoss(target, NOTHING, commonDir, main ?? commonDir);
  const findGitDir = (): string | undefined => registeredGitDir(commonDir, path);
  const down = await reclaimVanished(path, options, findGitDir());
  if (down.failures.length > 0) return { ...down, path, branch: null, recoverable: null };
  if (isOccupied) down.warnings.push({ kind: 'directory-left', subject: path });
  await keepAutostash(commonDir, findGitDir() ?? path);
  return { ...down, path, branch: await dropFromGit(scene, findGitDir), recoverable: null };
}

/** Takes a worktree down, removes it, and deletes its branch if that loses no commit. */
export async function remove(nameOrPath: string, options: RemoveOptions = {}): Promise<RemoveReport> {
  const cwd = options.cwd ?? '.';
  const isPath = isAbsolute(nameOrPath) || nameOrPath.startsWith('.');
  const named = resolve(cwd, nameOrPath);
  const namedGitDir = isPath && linkedGitDir(named);
  const here = await openCheckout(namedGitDir && lstatIfPresent(namedGitDir) ? named : cwd);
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
  const gitDir = linkedGitDir(target.path);
  if (
    gitDir === undefined ||
    realPath(dirname(dirname(gitDir))) !== commonDir ||
    registeredRoot(gitDir) !== target.path
  )
    return completed(await removeVanished(scene, options));
  const checkout = worktreeBeside(here, target.path);
  return completed(await withCheckoutLock(checkout, options, () => removePresent(scene, checkout, options)));
}
