import { delimiter } from 'node:path';
import type { Environment } from './exec.ts';
import { statePath } from './state.ts';

// Shells and daemons keep these paths for days, so they are the same for every worktree and every version.
export const preloadFile = (): string => statePath('redirect', 'preload.cjs');
export const wrappersFolder = (): string => statePath('redirect', 'bin');

/** With a space and no `=`, which is the only form that Deno reads. */
export function preloadOption(file = preloadFile()): string {
  return `--require ${/[\s"\\]/.test(file) ? `"${file.replace(/["\\]/g, '\\$&')}"` : file}`;
}

/** `run --shared` travels as an export condition, since Turborepo passes on `NODE_OPTIONS` and few other variables. */
export const SHARED_OPTION = '--conditions=wt-env-shared:';

/** Node's permission model forbids reading the preload, and Node then refuses to start. */
export const usesPermissions = (words: (string | undefined)[]): boolean =>
  words.some((word) => /(?:^| )--(?:experimental-)?permission(?: |$)/.test(word ?? ''));

export const withoutOption = (options: string | undefined, option: string): string | undefined =>
  options?.includes(option)
    ? options.split(`${option} `).join('').split(option).join('').trim() || undefined
    : options;

export const withoutFolder = (path: string | undefined, folder: string): string | undefined =>
  path
    ?.split(delimiter)
    .filter((entry) => entry !== folder)
    .join(delimiter);

/** The environment as the user has it: without our part of `NODE_OPTIONS` and `PATH`. */
export function withoutRedirect(env: Environment): Environment {
  const result = { ...env };
  if (env.PATH) result.PATH = withoutFolder(env.PATH, wrappersFolder());
  if (env.NODE_OPTIONS) result.NODE_OPTIONS = withoutOption(env.NODE_OPTIONS, preloadOption());
  if (result.NODE_OPTIONS === undefined) delete result.NODE_OPTIONS;
  return result;
}
