import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { Notice } from '../../notices.ts';
import type { Install } from '../installs.ts';

/** Husky makes its hooks' folder during an install, and git says nothing when that folder is missing. */
export function missingHooks(
  { root, source }: { root: string; source: string },
  installs: Install[],
): Notice[] {
  return [...new Set(['.', ...installs.map(({ directory }) => directory)])]
    .map((directory) => join(directory, '.husky/_'))
    .filter((path) => existsSync(join(source, path)) && !existsSync(join(root, path)))
    .filter((path) => existsSync(join(root, path, '..')))
    .map((subject) => ({ kind: 'hooks-missing', subject }));
}
