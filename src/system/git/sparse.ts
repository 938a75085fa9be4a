import { join } from 'node:path';
import { ancestorsOf } from '../../shared/paths.ts';
import { readText } from '../files.ts';
import { withRepositoryLock } from './config.ts';
import { listTracked } from './files.ts';
import { askGit, git, joinNul, literalPattern, NO_HOOKS } from './run.ts';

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

/** Sets or clears an index flag, such as `--skip-worktree`. Files that have left the index need none. */
export async function flagFiles(root: string, flag: string, paths: string[]): Promise<void> {
  if (paths.length === 0) return;
  const { checkedOut, skipped } = await listTracked(root);
  const indexed = new Set([...checkedOut, ...skipped]);
  const input = joinNul(paths.filter((path) => indexed.has(path)));
  await git(root, [...NO_HOOKS, 'update-index', flag, '-z', '--stdin'], { input });
}
