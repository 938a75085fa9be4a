import { existsSync } from 'node:fs';
import type { Journal } from '../../journal/journal.ts';
import { SHARED_OPTION } from '../../shared/redirect-options.ts';
import type { Environment } from '../../system/exec.ts';
import {
  addedFolders,
  preloadFile,
  preloadOption,
  withFolder,
  withoutRedirect,
} from '../../system/redirect-variables.ts';
import { installRedirect } from './install.ts';
import { hookEnvironments } from './python-environments.ts';
import { readTable } from './table-file.ts';

type Worktree = { id: string; root: string };

function variablesFor({ id, root }: Worktree, env: Environment, shared: number[] = []): Map<string, string> {
  const { isOn, languages = [], pythonProjects } = readTable(id) ?? {};
  if (!isOn) return new Map();
  try {
    installRedirect(languages);
  } catch (error) {
    // In a sandbox that forbids the write, the files that `up` installed will do.
    if (!existsSync(preloadFile())) throw error;
  }
  hookEnvironments(root, pythonProjects);
  const own = withoutRedirect(env);
  // Without a PATH, programs search the system's default one.
  const folders = [...addedFolders(languages)].filter(([name]) => name !== 'PATH' || own.PATH);
  return new Map([
    [
      'NODE_OPTIONS',
      [preloadOption(), shared.length > 0 && SHARED_OPTION + shared.join(), own.NODE_OPTIONS]
        .filter(Boolean)
        .join(' '),
    ],
    ...folders.map(([name, folder]) => [name, withFolder(name, folder, own[name])] as const),
  ]);
}

/** `NODE_OPTIONS`, `PATH` and the languages' search paths, with the redirect added to those of `env`. There are none under `redirect: false`. */
export const redirectVariables = (journal: Journal, env: Environment): Map<string, string> =>
  variablesFor(journal.worktree, env);

export const withRedirect = (env: Environment, worktree: Worktree, shared?: number[]): Environment => ({
  ...env,
  ...Object.fromEntries(variablesFor(worktree, env, shared)),
});
