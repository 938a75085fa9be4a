import { join } from 'node:path';
import { isInside } from '../../shared/paths.ts';
import { linkedAncestor } from '../containment.ts';
import { lstatIfPresent } from '../files.ts';
import { findConfig, withRepositoryLock } from './config.ts';
import { noHooks } from './hooks.ts';
import { askGit, git, tryGit } from './run.ts';

export interface Submodule {
  name: string;
  path: string;
}

export async function listSubmodules(root: string): Promise<Submodule[]> {
  if (!lstatIfPresent(join(root, '.gitmodules'))) return [];
  return (await findConfig(root, '^submodule\\..*\\.path$', '--file', '.gitmodules'))
    .map(([key, path]) => ({ name: key.slice('submodule.'.length, -'.path'.length), path }))
    .filter(
      ({ path }) =>
        isInside(root, join(root, path)) &&
        join(root, path) !== root &&
        !linkedAncestor(root, `${path}/.git`),
    );
}

export const isInitialised = (root: string, path: string): boolean =>
  lstatIfPresent(join(root, path, '.git')) !== undefined;

/** The submodules of `root` that the source has checked out. One outside a sparse cone has no directory. */
export async function initialisedSubmodules(root: string, source: string): Promise<Submodule[]> {
  return (await listSubmodules(root)).filter(
    ({ path }) => isInitialised(source, path) && lstatIfPresent(join(root, path)),
  );
}

/** Clones from the source's own copy, and goes to the network only for a commit that the source lacks. */
export async function initialiseSubmodule(
  root: string,
  source: string,
  { name, path }: Submodule,
  commonDir: string,
): Promise<void> {
  const [own, original] = [join(root, path), join(source, path)];
  const config = await noHooks(root);
  const update = ['--literal-pathspecs', 'submodule', 'update', '--checkout', '--', path];
  await withRepositoryLock(commonDir, () =>
    git(root, ['--literal-pathspecs', 'submodule', 'init', '--', path]),
  );
  const local = await tryGit(root, update, {
    config: { ...config, [`submodule.${name}.url`]: original, 'protocol.file.allow': 'always' },
  });
  const url = await askGit(original, ['remote', 'get-url', 'origin']);
  if (url && isInitialised(root, path)) await git(own, ['remote', 'set-url', '--', 'origin', url]);
  if (local.status !== 0) await git(root, update, { config, env: { GIT_TERMINAL_PROMPT: '0' } });
  for (const nested of await initialisedSubmodules(own, original))
    await initialiseSubmodule(own, original, nested, commonDir);
}

/** Submodules, at any depth, with commits or stashes that exist nowhere else. Their repositories go with the worktree. */
export async function submodulesWithOwnCommits(root: string, source: string): Promise<string[]> {
  const found: string[] = [];
  for (const { path } of (await listSubmodules(root)).filter((submodule) =>
    isInitialised(root, submodule.path),
  )) {
    const [own, original] = [join(root, path), join(source, path)];
    const unpushed = (await git(own, ['rev-list', '--all', '--not', '--remotes']))
      .split('\n')
      .filter(Boolean);
    const input = unpushed.map((commit) => `${commit}\n`).join('');
    const inSource =
      isInitialised(source, path) &&
      !(await git(original, ['cat-file', '--batch-check'], { input })).includes(' missing');
    if (unpushed.length > 0 && !inSource) found.push(path);
    found.push(...(await submodulesWithOwnCommits(own, original)).map((nested) => join(path, nested)));
  }
  return found;
}
