import { join } from 'node:path';
import { ancestorsOf } from '../../shared/paths.ts';
import { linkedAncestor } from '../../system/containment.ts';
import { lstatIfPresent } from '../../system/files.ts';

// What an install or a build makes again. A lone ignored file in a tracked `build/` may be a note, and stays.
const REBUILT_DIRECTORY =
  /(?:^|\/)(?:node_modules|\.?venv|vendor|dist|build|out|target|coverage|__pycache__|\.(?:next|nuxt|output|svelte-kit|astro|angular|turbo|nx|vite|parcel-cache|cache|gradle|tox|pytest_cache|mypy_cache|ruff_cache)|\.yarn\/(?:cache|unplugged)|tmp\/cache)\/$/;
const REBUILT_FILE =
  /(?:\.pyc|\.tsbuildinfo|\.DS_Store|\.eslintcache|next-env\.d\.ts|\.pnp\.[\w.]+|\.yarn\/install-state\.gz)$|(?:^|\/)\.husky\/_\//;

/**
 * What is left in a worktree after `down` and may be somebody's work: `work`, wherever it lies, and the
 * `ignored` files that nothing makes again.
 */
export function worthKeeping(root: string, work: string[], ignored: string[]): string[] {
  const isRebuilt = (path: string): boolean => REBUILT_DIRECTORY.test(path) || REBUILT_FILE.test(path);
  // Git still lists a tracked file whose directory has become a link, and what lies there is not the worktree's.
  const statsOf = (path: string) =>
    linkedAncestor(root, path) ? undefined : lstatIfPresent(join(root, path));
  const kept = new Set([
    ...work.filter(statsOf),
    ...ignored.filter((path) => !isRebuilt(path) && statsOf(path)?.isSymbolicLink() === false),
  ]);
  return [...kept].filter(
    (path) => !ancestorsOf(path).some((above) => kept.has(above) || kept.has(`${above}/`)),
  );
}
