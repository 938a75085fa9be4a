import { delimiter } from 'node:path';
import type { Environment } from './exec.ts';
import { statePath } from './state.ts';

// Shells and daemons keep these paths for days, so they are the same for every worktree and every version.
export const preloadFile = (): string => statePath('redirect', 'preload.cjs');
export const wrappersFolder = (): string => statePath('redirect', 'bin');

/** Spelled as Next.js spells it when it rewrites `NODE_OPTIONS`, so that it can still be found afterwards. */
export function preloadOption(file = preloadFile()): string {
  return `--require=${/[\s"\\]/.test(file) ? `"${file.replace(/["\\]/g, '\\$&')}"` : file}`;
}

/** The environment as the user has it: without our part of `NODE_OPTIONS` and `PATH`. */
export function withoutRedirect(env: Environment): Environment {
  const [option, folder] = [preloadOption(), wrappersFolder()];
  const { NODE_OPTIONS, PATH } = env;
  const result = { ...env };
  if (NODE_OPTIONS?.includes(option)) {
    result.NODE_OPTIONS = NODE_OPTIONS.replaceAll(`${option} `, '').replaceAll(option, '').trim();
    if (result.NODE_OPTIONS === '') delete result.NODE_OPTIONS;
  }
  if (PATH?.includes(folder))
    result.PATH = PATH.split(delimiter)
      .filter((entry) => entry !== folder)
      .join(delimiter);
  return result;
}
