import { dirname, join } from 'node:path';
import { ancestorsOf, isWithin } from '../../shared/paths.ts';
import { readText } from '../files.ts';
import { directoriesHoldingOnly, MANY_FILES } from '../whole-directories.ts';
import { withRepositoryLock } from './config.ts';
import { askGit, git, joinNul, literalPattern, NO_HOOKS, splitNul, tryGit } from './run.ts';

export interface SparseState {
  patterns: string;
  cone: boolean;
}

/** The patterns that `git sparse-checkout set --cone` writes for these directories. */
export function coneFor(directories: string[]): SparseState {
  const outermost = directories.filter(
    (path) => !ancestorsOf(path).some((above) => directories.includes(above)),
  );
  const parents = [...new Set(outermost.flatMap(ancestorsOf))].sort().map(literalPattern);
  const lines = [
    '/*',
    '!/*/',
    ...parents.flatMap((parent) => [`${parent}/`, `!${parent}/*/`]),
    ...[...new Set(outermost)].sort().map((path) => `${literalPattern(path)}/`),
  ];
  return { patterns: `${lines.join('\n')}\n`, cone: true };
}

/** `null` when the whole tree is checked out. */
export async function readSparse(root: string, gitDir: string): Promise<SparseState | null> {
  const patterns = readText(join(gitDir, 'info/sparse-checkout'));
  if (patterns === undefined) return null;
  const flags = (await askGit(root, ['config', '--bool', '--get-regexp', '^core\\.sparsecheckout'])) ?? '';
  const settings = Object.fromEntries(flags.split('\n').map((line) => line.split(' ')));
  if (settings['core.sparsecheckout'] !== 'true') return null;
  return { patterns, cone: settings['core.sparsecheckoutcone'] === 'true' };
}

export async function writeSparse(root: string, commonDir: string, state: SparseState | null): Promise<void> {
  if (state === null) {
    await git(root, [...NO_HOOKS, 'sparse-checkout', 'disable']);
    return;
  }
  // In cone mode git deletes the ignored files of directories that leave; so narrow first, then switch.
  const narrow = (): Promise<string> =>
    git(root, [...NO_HOOKS, 'sparse-checkout', 'set', '--no-cone', '--stdin'], { input: state.patterns });
  const hasWorktreeConfig =
    (await askGit(root, ['config', '--bool', 'extensions.worktreeConfig'])) === 'true';
  await (hasWorktreeConfig ? narrow() : withRepositoryLock(commonDir, narrow));
  if (state.cone) await git(root, ['config', '--worktree', 'core.sparseCheckoutCone', 'true']);
}

/** The checked-out files outside a cone that are as the index has them. */
async function cleanFilesOutside(root: string, cone: string[]): Promise<Set<string>> {
  const parents = new Set(['.', ...cone.flatMap(ancestorsOf)]);
  // Any other tag is a file that is left out already, in conflict, or whose edits git does not look for.
  const outside = splitNul(await git(root, ['ls-files', '-z', '-v']))
    .filter((entry) => entry.startsWith('H'))
    .map((entry) => entry.slice(2))
    .filter((path) => !parents.has(dirname(path)) && !cone.some((directory) => isWithin(directory, path)));
  if (outside.length < MANY_FILES) return new Set();
  const changed = new Set(splitNul(await git(root, ['diff-files', '-z', '--name-only'])));
  return new Set(outside.filter((path) => !changed.has(path)));
}

/**
 * Git narrows a checkout by deleting its files one by one. This marks those of whole, clean directories as left
 * out, and gives the directories for the caller to take away. `writeSparse` must follow.
 */
export async function releaseDirectories(root: string, cone: string[]): Promise<string[]> {
  const files = await cleanFilesOutside(root, cone);
  const directories = new Set(files.size > 0 ? directoriesHoldingOnly(root, files) : []);
  const released = [...files].filter((path) => ancestorsOf(path).some((above) => directories.has(above)));
  if (released.length === 0) return [];
  const mark = [...NO_HOOKS, 'update-index', '--skip-worktree', '-z', '--stdin'];
  return (await tryGit(root, mark, { input: joinNul(released) })).status === 0 ? [...directories] : [];
}
