import { basename, dirname, join, normalize } from 'node:path';
import type { Manifest } from '../../features/dependencies/packages/manifest.ts';
import { ancestorsOf } from '../../shared/paths.ts';
import { readJson, readText } from '../../system/files.ts';
import { nxTargets } from './nx-targets.ts';

/** A directory with a package.json, or with Nx's project.json. */
export interface Package {
  directory: string;
  file: string;
  name: string;
  scripts: Map<string, string>;
  /** What Nx runs besides the scripts, each as a script. */
  targets: Map<string, string>;
  dependencies: string[];
  main: string | undefined;
  /** Whether the root's workspace lists it. */
  isMember: boolean;
}

export type Packages = Map<string, Package>;

/** `*` stops at `separator`, and `**` does not. picomatch is not used, because loading it would slow every `up`. */
export function globPattern(glob: string, separator = ''): RegExp {
  const source = glob
    .replace(/[.+?^$()|[\]\\{}]/g, '\\$&')
    .replace(/\\\{([^{}]*)\\\}/g, (_whole, choices) => `(?:${choices.replaceAll(',', '|')})`)
    .replace(/\*+/g, (stars) => (stars === '*' && separator ? `[^${separator}]*` : '.*'));
  return new RegExp(`^${source}$`);
}

export const withoutFinalSlash = (path: string): string => normalize(path).replace(/(.)\/$/, '$1');

/** The items that match any of the patterns, less those that match one that begins with `!`. */
function matching<T>(items: T[], patterns: string[], find: (pattern: string) => T[]): T[] {
  const wanted = patterns.filter((pattern) => !pattern.startsWith('!'));
  const unwanted = new Set(patterns.flatMap((pattern) => (pattern[0] === '!' ? find(pattern.slice(1)) : [])));
  return [...new Set(wanted.length > 0 ? wanted.flatMap(find) : items)].filter((item) => !unwanted.has(item));
}

function atPath(packages: Package[], glob: string): Package[] {
  const pattern = globPattern(withoutFinalSlash(glob), '/');
  return packages.filter(({ directory }) => pattern.test(directory));
}

function workspaceGlobs(root: string): string[] {
  const { workspaces } = readJson<Manifest>(join(root, 'package.json')) ?? {};
  const inManifest = Array.isArray(workspaces) ? workspaces : workspaces?.packages;
  const yaml = readText(join(root, 'pnpm-workspace.yaml'))?.replace(/(?:^|\s)#.*/g, '');
  const [, list = ''] = yaml?.split(/^packages:/m) ?? [];
  const inYaml = list.split(/\n\w/, 1)[0]?.match(/(?!-\s)(?:\{[^}]*\}|[^\s"',[\]])+/g);
  return inYaml ?? (Array.isArray(inManifest) ? inManifest.map(String) : []);
}

/** `files` are the tracked files that detection reads. */
export function readPackages(root: string, files: string[]): Packages {
  const usesNx = files.includes('nx.json');
  const packages: Packages = new Map();
  const isManifest = (file: string): boolean =>
    basename(file) === 'package.json' || (usesNx && basename(file) === 'project.json');
  for (const file of files.filter(isManifest)) {
    const directory = dirname(file);
    if (packages.has(directory)) continue;
    const manifest = readJson<Manifest>(join(root, directory, 'package.json')) ?? {};
    const nx = usesNx ? nxTargets(root, directory, manifest) : undefined;
    packages.set(directory, {
      directory,
      file,
      name: String(nx?.name ?? manifest.name ?? basename(directory)),
      scripts: new Map(Object.entries(manifest.scripts ?? {}).filter(([, text]) => typeof text === 'string')),
      targets: nx?.targets ?? new Map(),
      dependencies: Object.keys({ ...manifest.dependencies, ...manifest.devDependencies }),
      main: typeof manifest.main === 'string' ? manifest.main : undefined,
      isMember: false,
    });
  }
  const below = [...packages.values()].filter(({ directory }) => directory !== '.');
  const globs = below.length > 0 && !usesNx ? workspaceGlobs(root) : [];
  if (globs.length > 0 || usesNx)
    for (const member of matching(below, globs, (glob) => atPath(below, glob))) member.isMember = true;
  return packages;
}

/** The package whose scripts a package manager runs in `directory`. */
export const packageAround = (packages: Packages, directory: string): Package | undefined =>
  [directory, ...ancestorsOf(directory).reverse(), '.'].map((path) => packages.get(path)).find(Boolean);

/** The workspace's packages that filters choose, in the syntax that pnpm and Turborepo share. No filter means all. */
export function selectPackages(packages: Packages, filters: string[]): Package[] {
  const members = [...packages.values()].filter(({ isMember }) => isMember);
  const withRelated = (
    start: Package[],
    isRelated: (known: Package, other: Package) => boolean,
  ): Package[] => {
    const found = new Set(start);
    for (const known of found) for (const other of members) if (isRelated(known, other)) found.add(other);
    return [...found];
  };
  const dependsOn = (user: Package, used: Package): boolean => user.dependencies.includes(used.name);
  return matching(members, filters, (filter) => {
    const [, dependents, selector = '', dependencies] = filter.match(/^(\.{3}\^?)?(.*?)(\^?\.{3})?$/s) ?? [];
    const pattern = globPattern(selector);
    const named = [
      members.filter(({ name }) => pattern.test(name)),
      atPath(members, selector.replace(/^\{([^,]*)\}$/, '$1')),
      // pnpm lets the scope be left out.
      members.filter(({ name }) => name.endsWith(`/${selector}`)),
    ].find((found) => found.length > 0);
    const chosen = [
      ...withRelated(named ?? [], (known, other) => Boolean(dependencies) && dependsOn(known, other)),
      ...withRelated(named ?? [], (known, other) => Boolean(dependents) && dependsOn(other, known)),
    ];
    return filter.includes('^') ? chosen.filter((member) => !named?.includes(member)) : chosen;
  });
}
