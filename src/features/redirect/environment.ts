import { existsSync } from 'node:fs';
import { delimiter } from 'node:path';
import type { Journal } from '../../journal/journal.ts';
import { SHARED_OPTION } from '../../shared/redirect-options.ts';
import type { Environment } from '../../system/exec.ts';
import {
  preloadFile,
  preloadOption,
  withoutRedirect,
  wrappersFolder,
} from '../../system/redirect-variables.ts';
import { installRedirect } from './install.ts';
import { readTable } from './table-file.ts';

function variablesFor(id: string, env: Environment, shared: number[] = []): Map<string, string> {
  if (!readTable(id)?.isOn) return new Map();
  try {
    installRedirect();
  } catch (error) {
    // In a sandbox that forbids the write, the files that `up` installed will do.
    if (!existsSync(preloadFile())) throw error;
  }
  const { NODE_OPTIONS, PATH } = withoutRedirect(env);
  return new Map([
    [
      'NODE_OPTIONS',
      [preloadOption(), shared.length > 0 && SHARED_OPTION + shared.join(), NODE_OPTIONS]
        .filter(Boolean)
        .join(' '),
    ],
    ...(PATH ? [['PATH', wrappersFolder() + delimiter + PATH] as const] : []),
  ]);
}

/** `NODE_OPTIONS` and `PATH` with the redirect added to those of `env`. There are none under `redirect: false`. */
export const redirectVariables = (journal: Journal, env: Environment): Map<string, string> =>
  variablesFor(journal.worktree.id, env);

export const withRedirect = (env: Environment, id: string, shared?: number[]): Environment => ({
  ...env,
  ...Object.fromEntries(variablesFor(id, env, shared)),
});
