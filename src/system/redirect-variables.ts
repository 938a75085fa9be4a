import { requireOption, withoutFolder, withoutOption } from '../shared/redirect-options.ts';
import type { Environment } from './exec.ts';
import { statePath } from './state.ts';

// Shells and daemons keep these paths for days, so they are the same for every worktree and every version.
export const preloadFile = (): string => statePath('redirect', 'preload.cjs');
export const wrappersFolder = (): string => statePath('redirect', 'bin');

export const preloadOption = (): string => requireOption(preloadFile());

/** The environment as the user has it: without our part of `NODE_OPTIONS` and `PATH`. */
export function withoutRedirect(env: Environment): Environment {
  const result = { ...env };
  if (env.PATH) result.PATH = withoutFolder(env.PATH, wrappersFolder());
  if (env.NODE_OPTIONS) result.NODE_OPTIONS = withoutOption(env.NODE_OPTIONS, preloadOption());
  if (result.NODE_OPTIONS === undefined) delete result.NODE_OPTIONS;
  return result;
}
