import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { readJson } from '../../../system/files.ts';

export const DEPENDENCY_FIELDS = [
  'dependencies',
  'devDependencies',
  'optionalDependencies',
  'peerDependencies',
] as const;

export type Dependencies = Partial<Record<(typeof DEPENDENCY_FIELDS)[number], Record<string, string>>>;

export interface Platforms {
  os?: string[] | string;
  cpu?: string[] | string;
}

export interface Manifest extends Dependencies, Platforms {
  bin?: string | Record<string, string>;
  packageManager?: string;
  workspaces?: string[] | { packages?: string[] };
  scripts?: Record<string, string>;
  [field: string]: unknown;
}

const LIFECYCLE = [
  'pnpm:devPreinstall',
  'preinstall',
  'install',
  'postinstall',
  'prepublish',
  'preprepare',
  'prepare',
  'postprepare',
];

/** The scripts that an install runs, as `[event, command]` in their order. */
export function lifecycleScripts(manifest: Manifest | undefined): [string, string][] {
  return LIFECYCLE.flatMap((event) => {
    const command = manifest?.scripts?.[event];
    return typeof command === 'string' ? [[event, command]] : [];
  });
}

/** A `binding.gyp` is an install script that the manifest need not mention. */
export function hasScripts(
  directory: string,
  manifest = readJson<Manifest>(join(directory, 'package.json')),
): boolean {
  return lifecycleScripts(manifest).length > 0 || existsSync(join(directory, 'binding.gyp'));
}

export function fitsThisMachine({ os = [], cpu = [] }: Platforms): boolean {
  const allows = (list: string[], value: string): boolean =>
    list.includes(value) || list.every((item) => item === 'any' || (/^!/.test(item) && item !== `!${value}`));
  return allows([os].flat(), process.platform) && allows([cpu].flat(), process.arch);
}
