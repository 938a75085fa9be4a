import { join } from 'node:path';
import { ancestorsOf, outermost } from '../../shared/paths.ts';
import { readText } from '../files.ts';
import { findConfig, withRepositoryLock } from './config.ts';
import { listTracked } from './files.ts';
import { noHooks } from './hooks.ts';
import { askGit, git, joinNul, literalPattern } from './run.ts';

export interface SparseState {
  patterns: string;
  cone: boolean;
}

/** The patterns that `git sparse-checkout set --cone` writes for these directories. */
export function coneFor(directories: string[]): SparseState {
  const tops = outermost(directories);
  const parents = [...new Set(tops.flatMap(ancestorsOf))].sort().map(literalPattern);
  const lines = [
    '/*',
    '!/*/',
    ...parents.flatMap((parent) => [`${parent}/`, `!${parent}/*/`]),
    ...tops.toSorted().map((path) => `${literalPattern(path)}/`),
  ];
  return { patterns: `${lines.join('\n')}\n`, cone: true };
}

/** `null` when the whole tree is checked out. */
export async function readSparse(root: string, gitDir: string): Promise<SparseState | null> {
  const patterns = readText(join(gitDir, 'info/sparse-checkout'));
  if (patterns === undefined) return null;
  const settings = Object.fromEntries(await findConfig(root, '^core\\.sparsecheckout', '--bool'));
  if (settings['core.sparsecheckout'] !== 'true') return null;
  return { patterns, cone: settings['core.sparsecheckoutcone'] === 'true' };
}

export async function writeSparse(root: string, commonDir: string, state: SparseState | null): Promise<void> {
  const config = await noHooks(root);
  if (state === null) {
    await git(root, ['sparse-checkout', 'disable'], { config });
    return;
  }
  // In cone mode git deletes the ignored files of directories that leave; so narrow first, then switch.
  const narrow = (): Promise<string> =>
    git(root, ['sparse-checkout', 'set', '--no-cone', '--stdin'], { config, input: state.patterns });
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
  await git(root, ['update-index', flag, '-z', '--stdin'], { config: await noHooks(root), input });
}
