import { delimiter } from 'node:path';

/** With a space and no `=`, which is the only form that Deno reads. */
export function requireOption(file: string): string {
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

/** The same for the title of `wt-env run`, which shows even where a process's environment does not. */
export const sharedInTitle = (ports: number[]): string => (ports.length > 0 ? ` wt-env-shared:${ports}` : '');

/** The ports of `run --shared`, from `NODE_OPTIONS` or a title. */
export const sharedPortsIn = (text = ''): number[] =>
  text
    .match(/wt-env-shared:(\d+(?:,\d+)*)/)?.[1]
    ?.split(',')
    .map(Number) ?? [];
