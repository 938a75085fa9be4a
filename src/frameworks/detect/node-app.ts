import { dirname, join } from 'node:path';
import { findEngine } from '../../features/databases/engines.ts';
import type { Manifest } from '../../features/dependencies/packages/manifest.ts';
import type { Loader } from '../../features/env/types.ts';
import { isInside } from '../../shared/paths.ts';
import { readJson, readText } from '../../system/files.ts';
import type { App } from '../framework.ts';
import { FRAMEWORKS } from '../index.ts';
import { findPortInCode, findPortInCommand } from './fixed-port.ts';

export const RUNNERS = {
  'pnpm-lock.yaml': 'pnpm',
  'yarn.lock': 'yarn',
  'bun.lock': 'bun',
  'bun.lockb': 'bun',
};

const SERVERS = FRAMEWORKS.flatMap(({ name, script }) => (script ? { name, ...script } : []));
const START_SCRIPTS = ['dev', 'start:dev', 'develop', 'serve', 'start'];
const STARTS_OTHER_PACKAGES =
  /\b(?:turbo|nx|lerna)\b|--workspaces?\b|--filter\b|--recursive\b|pnpm (?:-r|-F)\b|yarn workspaces?\b|\bdocker\b/;
const ONLY_BUILDS = /^(?:tsc|tsup|tsdown|rollup|unbuild|vite build|vitest|jest)\b[^&|;]*$/;
// A new worktree has no build output yet, so built files are never read.
const BUILT = /(?:^|\/)(?:dist|build|out|node_modules)\//;

function configuredPort(directory: string, portFiles: string[] = []): Partial<App> {
  const text = portFiles.map((name) => readText(join(directory, name))).find(Boolean) ?? '';
  const value = text.match(/\bserver\s*:\s*\{[^}]*?\bport\s*:\s*([^\n}]*)/)?.[1] ?? '';
  const port = value.match(/\b\d{2,5}\b/)?.[0];
  return {
    ...(port && { port: Number(port) }),
    ...(/\bPORT\b/.test(value) && { readsPort: 'environment' }),
  };
}

function loaderOf(script: string, packages: string[]): Loader | undefined {
  if (packages.includes('dotenv-flow')) return 'dotenv-flow';
  if (/^bun\b/.test(script)) return 'next';
  return SERVERS.find(({ loaderPackages }) => loaderPackages?.some((name) => packages.includes(name)))
    ?.loader;
}

/** With no framework, the port is in the file that the script runs. */
function portInEntry(root: string, directory: string, script: string): Partial<App> | undefined {
  const named = script.match(/(?<![\w./=-])[\w./-]+\.[cm]?[jt]s\b/g) ?? [];
  return [...named, ...(/\bnest start/.test(script) ? ['src/main.ts'] : [])]
    .map((path) => join(directory, path))
    .filter((path) => isInside(root, join(root, path)) && !BUILT.test(path))
    .map((path) => findPortInCode(readText(join(root, path)) ?? '', path))
    .find(Boolean);
}

/** The server that a package's dev script starts. `runner` is the project's package manager. */
export function detectNodeApp(root: string, file: string, runner: string): App | undefined {
  const { scripts, dependencies, devDependencies } = readJson<Manifest>(join(root, file)) ?? {};
  const name = START_SCRIPTS.find((candidate) => typeof scripts?.[candidate] === 'string');
  if (name === undefined) return undefined;
  const script = String(scripts?.[name]);
  const framework = SERVERS.find(({ command }) => command.test(script));
  if (!framework && (STARTS_OTHER_PACKAGES.test(script) || ONLY_BUILDS.test(script))) return undefined;

  const packages = Object.keys({ ...dependencies, ...devDependencies });
  const engines = new Set(
    packages.flatMap(
      (dependency) => findEngine(({ nodeClients }) => nodeClients?.includes(dependency)) ?? [],
    ),
  );
  const loadsFiles =
    /--env-file|^bun\b/.test(script) ||
    packages.some((dependency) => /dotenv|^@nestjs\/config$/.test(dependency));
  // Arguments reach only the script's last command.
  const isLast = framework?.command.test(script.split(/&&|[;|&]/).at(-1) ?? '') && !/["']$/.test(script);
  const app: App = {
    directory: dirname(file),
    framework: framework?.name ?? 'Node',
    file,
    port: framework?.port ?? 3000,
    portVariable: framework?.portVariable ?? 'PORT',
    readsPort: framework?.readsPort ?? (loadsFiles ? 'file' : 'environment'),
    start: [runner, 'run', name],
    portArguments: isLast ? framework?.portArguments : undefined,
    loader: framework ? framework.loader : loaderOf(script, packages),
    hasOtherLoaders:
      Object.values(scripts ?? {}).some((command) => String(command).includes('--env-file')) ||
      packages.some((dependency) =>
        /^(?:dotenv|dotenv-cli|prisma|drizzle-kit|knex|typeorm|sequelize-cli)$/.test(dependency),
      ),
    engine: engines.size === 1 ? [...engines][0] : undefined,
    ...configuredPort(join(root, dirname(file)), framework?.portFiles),
  };
  const stated = findPortInCommand(script, file);
  if (stated) return { ...app, ...stated };
  if (!framework) return { ...app, ...portInEntry(root, app.directory, script) };
  if (app.readsPort !== 'nowhere' || isLast) return app;
  const flags = framework.portArguments?.join(' ').replace('{port}', `\${PORT:-${app.port}}`);
  const edited = script.replace(framework.command, (server) => `${server} ${flags}`);
  const line = (command: string): string => `"${name}": ${JSON.stringify(command)}`;
  return { ...app, directStart: edited, edit: { file, from: line(script), to: line(edited) } };
}
