import { dirname, join } from 'node:path';
import type { App, Loader } from '../config/types.ts';
import type { EngineName } from '../features/databases/address.ts';
import type { Manifest } from '../features/dependencies/packages/manifest.ts';
import { isInside } from '../shared/paths.ts';
import { readJson, readText } from '../system/files.ts';
import { NODE_FRAMEWORKS, type NodeFramework } from './node-frameworks.ts';
import { findPinnedPort, findPortInCode } from './pinned-port.ts';

const START_SCRIPTS = ['dev', 'start:dev', 'develop', 'serve', 'start'];
const STARTS_OTHER_PACKAGES =
  /\b(?:turbo|nx|lerna)\b|--workspaces?\b|--filter\b|--recursive\b|pnpm (?:-r|-F)\b|yarn workspaces?\b|\bdocker\b/;
const ONLY_BUILDS = /^(?:tsc|tsup|tsdown|rollup|unbuild|vite build|vitest|jest)\b[^&|;]*$/;
// Build output is not there yet when a new worktree is first looked at.
const BUILT = /(?:^|\/)(?:dist|build|out|node_modules)\//;
const DRIVERS: Record<string, EngineName> = {
  pg: 'postgres',
  postgres: 'postgres',
  mysql: 'mysql',
  mysql2: 'mysql',
  mariadb: 'mysql',
};

function configuredPort(directory: string, framework: NodeFramework | undefined): Partial<App> {
  const text = framework?.configFiles?.map((name) => readText(join(directory, name))).find(Boolean) ?? '';
  const setting = text.match(/\bserver\s*:\s*\{[^}]*?\bport\s*:\s*([^\n}]*)/)?.[1] ?? '';
  const port = setting.match(/\b\d{2,5}\b/)?.[0];
  return {
    ...(port && { port: Number(port) }),
    ...(/\bPORT\b/.test(setting) && { readsPort: 'environment' }),
  };
}

function loaderOf(script: string, packages: string[]): Loader | undefined {
  if (packages.includes('dotenv-flow')) return 'dotenv-flow';
  return /^bun\b/.test(script) || packages.includes('next') || packages.includes('@next/env')
    ? 'next'
    : undefined;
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
  const framework = NODE_FRAMEWORKS.find(({ command }) => command.test(script));
  if (!framework && (STARTS_OTHER_PACKAGES.test(script) || ONLY_BUILDS.test(script))) return undefined;

  const packages = Object.keys({ ...dependencies, ...devDependencies });
  const engines = new Set(
    packages.flatMap((dependency) => (Object.hasOwn(DRIVERS, dependency) && DRIVERS[dependency]) || []),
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
    portVariable: 'PORT',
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
    ...configuredPort(join(root, dirname(file)), framework),
  };
  const pinned = findPinnedPort(script, file);
  if (pinned) return { ...app, ...pinned };
  if (!framework) return { ...app, ...portInEntry(root, app.directory, script) };
  if (app.readsPort !== 'nowhere' || isLast) return app;
  const flags = framework.portArguments?.join(' ').replace('{port}', `\${PORT:-${app.port}}`);
  const edited = script.replace(framework.command, (server) => `${server} ${flags}`);
  const line = (command: string): string => `"${name}": ${JSON.stringify(command)}`;
  return { ...app, directStart: edited, edit: { file, from: line(script), to: line(edited) } };
}
