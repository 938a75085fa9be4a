import { join } from 'node:path';
import { lstatIfPresent } from '../../system/files.ts';

// What an install or a build makes again. A lone ignored file in a tracked `build/` may be a note, and stays.
const REBUILT_DIRECTORY =
  /(?:^|\/)(?:node_modules|\.?venv|vendor|dist|build|out|target|coverage|__pycache__|\.(?:next|nuxt|output|svelte-kit|astro|angular|turbo|nx|vite|parcel-cache|cache|gradle|tox|pytest_cache|mypy_cache|ruff_cache)|\.yarn\/(?:cache|unplugged)|tmp\/cache)\/$/;
const REBUILT_FILE =
  /(?:\.pyc|\.tsbuildinfo|\.DS_Store|\.eslintcache|next-env\.d\.ts|\.pnp\.[\w.]+|\.yarn\/install-state\.gz)$|(?:^|\/)\.husky\/_\//;

/** Of the ignored files that `down` has left, those that may be somebody's work. */
export function worthKeeping(root: string, ignored: string[]): string[] {
  const isRebuilt = (path: string): boolean => REBUILT_DIRECTORY.test(path) || REBUILT_FILE.test(path);
  return ignored.filter(
    (path) => !isRebuilt(path) && lstatIfPresent(join(root, path))?.isSymbolicLink() === false,
  );
}
