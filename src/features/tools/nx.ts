import { dirname, join } from 'node:path';
import { carrierIn, configFiles, isNewVariable } from './files.ts';
import type { Tool } from './tool.ts';

/** The env files that Nx loads for itself, strongest first. No other tool reads the first. */
const ENV_FILES = ['.local.env', '.env.local', '.env'];

/**
 * Nx shares its cache between checkouts, with the database that indexes it, and hashes no ignored file. The two
 * must move together: a row without its files counts as a hit that restores nothing.
 */
export const nx: Tool = (round) =>
  configFiles(round, 'nx')
    .map(dirname)
    .map((directory) => {
      const folders = {
        NX_CACHE_DIRECTORY: `.nx/cache/${round.worktree.slug}`,
        NX_WORKSPACE_DATA_DIRECTORY: `.nx/workspace-data/${round.worktree.slug}`,
      };
      const values = { ...folders, NX_SKIP_REMOTE_CACHE: 'true' };
      const path = carrierIn(round, directory, ENV_FILES);
      return {
        values,
        lines: path ? Object.keys(values).map((name) => ({ path, name })) : [],
        creates: Object.entries(folders)
          .filter(([name]) => isNewVariable(round, name))
          .map(([, folder]) => ({ path: join(directory, folder, '/'), step: 'env' })),
      };
    });
