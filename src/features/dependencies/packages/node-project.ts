import { dirname, join, relative } from 'node:path';
import { readJson, readText } from '../../../system/files.ts';
import type { InstallFacts, ManagerName } from '../installs.ts';
import { MANAGERS } from './managers.ts';
import { DEPENDENCY_FIELDS, hasScripts, lifecycleScripts, type Manifest } from './manifest.ts';
import { userConfig } from './reuse-key.ts';

interface NodeProject extends Pick<InstallFacts, 'members' | 'scripted' | 'reusable' | 'commonStore'> {
  /** What the manifests say about installing, so that a new `test` script changes nothing. */
  settings: unknown[];
  /** Patches, and the files that lifecycle scripts name. Some may not exist. */
  inputs: string[];
}

export interface PackageFiles {
  manifests: string[];
  patches: string[];
}

const INSTALL_FIELDS = [
  ...['name', 'version', 'bin', 'directories', 'workspaces', 'packageManager', 'engines', 'config'],
  ...['overrides', 'resolutions', 'catalog', 'catalogs', 'pnpm', 'installConfig', 'patchedDependencies'],
  ...['dependenciesMeta', 'peerDependenciesMeta', 'trustedDependencies', 'allowScripts'],
];

// Settings that rule out reuse: each copies the branch's own files into the tree, or moves part of the tree elsewhere.
const UNPORTABLE_SETTING =
  /^\W*(install-?links|inject-?workspace-?packages|shared-?workspace-?lockfile|(virtual-?store|modules)-?(dir|folder)|node-?linker\W+pnp\b)/im;
const COMMON_STORE =
  /^[^#;\n]*((enable.?global.?virtual.?store|global.?store)\W+true|virtual.?store.?type\W+global)/im;
const LOCAL_DIRECTORY = /^(file:|\.{0,2}\/)(?!.*\.(tgz|tar\.gz)$)/;

function pnpmMembers(root: string, directory: string): Set<string> {
  // The lockfile lists them, which saves loading a YAML parser on every `up`.
  const lockfile = readText(join(root, directory, 'pnpm-lock.yaml')) ?? '';
  // A document for pnpm's own version may come first.
  const importers =
    lockfile
      .split(/^importers:/m)
      .at(-1)
      ?.split(/^\w/m, 1)[0] ?? '';
  const names = [...importers.matchAll(/^ {2}(['"]?)(\S.*?)\1:( \{\})?\r?$/gm)];
  return new Set(names.map(([, , name = '']) => join(directory, name)));
}

async function findMembers(
  root: string,
  directory: string,
  manager: ManagerName,
  manifests: string[],
): Promise<string[]> {
  const candidates = manifests.map(dirname).filter((candidate) => candidate !== directory);
  if (candidates.length === 0) return [];
  if (manager === 'pnpm') {
    const listed = pnpmMembers(root, directory);
    return candidates.filter((candidate) => listed.has(candidate));
  }
  const { workspaces } = readJson<Manifest>(join(root, directory, 'package.json')) ?? {};
  const listed = Array.isArray(workspaces) ? workspaces : workspaces?.packages;
  if (!Array.isArray(listed) || listed.length === 0) return [];
  const globs = listed.map((glob) => String(glob).replace(/\/+$/, '') || '.');
  const { default: picomatch } = await import('picomatch');
  const matches = picomatch(
    globs.filter((glob) => !glob.startsWith('!')),
    { ignore: globs.filter((glob) => glob.startsWith('!')).map((glob) => glob.slice(1)) },
  );
  return candidates.filter((candidate) => matches(relative(directory, candidate)));
}

function copiesLocalPackages(manifest: Manifest | undefined, manager: ManagerName): boolean {
  if (manager === 'npm') return false;
  const specifiers = DEPENDENCY_FIELDS.flatMap((field) => Object.values(manifest?.[field] ?? {}));
  return (
    specifiers.some((specifier) => LOCAL_DIRECTORY.test(specifier)) ||
    JSON.stringify(manifest?.dependenciesMeta ?? {}).includes('"injected":true')
  );
}

export async function readNodeProject(
  root: string,
  directory: string,
  manager: ManagerName,
  tracked: PackageFiles,
): Promise<NodeProject> {
  const members = await findMembers(root, directory, manager, tracked.manifests);
  const packages = [directory, ...members].map((path) => {
    const manifest = readJson<Manifest>(join(root, path, 'package.json'));
    return { path, manifest, scripts: lifecycleScripts(manifest) };
  });
  const config = MANAGERS[manager].config.map((file) => readText(join(root, directory, file))).join('\n');
  // Plug'n'Play, Yarn's default, has no tree to reuse.
  const hasTree = manager !== 'yarn' || /^nodeLinker:\W*node-modules/m.test(config);
  const commonStore =
    ['pnpm', 'bun'].includes(manager) &&
    COMMON_STORE.test(`${config}\n${userConfig({ manager }).replaceAll('\0', '\n')}`);
  return {
    members,
    commonStore,
    scripted: packages
      .filter(({ path, manifest }) => hasScripts(join(root, path), manifest))
      .map(({ path }) => path),
    reusable:
      hasTree &&
      !commonStore &&
      !UNPORTABLE_SETTING.test(config.replace(/^\s*[#;].*/gm, '')) &&
      packages.every(({ manifest }) => manifest && !copiesLocalPackages(manifest, manager)),
    settings: packages.map(({ path, manifest, scripts }) => [
      path,
      scripts,
      // Managers sort these when they save a manifest.
      DEPENDENCY_FIELDS.map((field) => Object.entries(manifest?.[field] ?? {}).sort()),
      INSTALL_FIELDS.map((field) => manifest?.[field]),
    ]),
    inputs: [
      ...tracked.patches.filter((patch) => directory === '.' || patch.startsWith(`${directory}/`)),
      ...packages.flatMap(({ path, scripts }) =>
        scripts
          .flatMap(([, command]) => command.match(/[\w./-]+\.([cm]?[jt]s|sh)\b/g) ?? [])
          .map((file) => join(path, file)),
      ),
    ],
  };
}
