import { existsSync } from 'node:fs';
import { join, relative } from 'node:path';
import type { Manifest } from '../../features/dependencies/packages/manifest.ts';
import { shellQuote } from '../../shared/shell-quote.ts';
import { readJson } from '../../system/files.ts';
import { configFilesOf } from '../framework.ts';

interface Target {
  executor?: string;
  command?: string;
  options?: Record<string, unknown>;
}

interface Project {
  name?: string;
  targets?: Record<string, Target | null>;
}

/** The command that each executor stands for, and the executor's own default port. */
const EXECUTORS: [RegExp, string, number?][] = [
  [/\/vite:dev-server$/, 'vite'],
  [/\/next:server$/, 'next dev', 4200],
  [/angular.*:dev-server$/, 'ng serve'],
  [/\/(?:webpack|rspack):dev-server$/, 'webpack serve', 4200],
];

/** Nx's plugins make these targets from a tool's config file. */
const INFERRED = [
  { tool: 'vite', command: 'vite', targets: ['dev', 'serve'] },
  { tool: 'next', command: 'next dev', targets: ['dev'] },
];

function scriptOf({ executor = '', command, options }: Target, directory: string, main: unknown): string {
  const here = (path: unknown): string =>
    shellQuote(relative(directory, String(path).replace('{projectRoot}', directory)) || '.');
  const [, server, usualPort] = EXECUTORS.find(([pattern]) => pattern.test(executor)) ?? [];
  const port = Number(options?.port) || usualPort;
  if (server) return port ? `${server} --port ${port}` : server;
  if (/\/js:node$/.test(executor)) return `node ${main ? here(main) : 'src/main.ts'}`;
  const commands = [command, options?.command, options?.commands].flat().flatMap((entry) => {
    const text = typeof entry === 'object' ? (entry as Target | null)?.command : entry;
    return typeof text === 'string' ? text : [];
  });
  // Commands run at the workspace's root, unless the target says otherwise.
  const together = commands.join(options?.parallel === false ? ' && ' : ' & ');
  return together && `cd ${here(options?.cwd ?? '.')} && ${together}`;
}

/** An Nx project's name, and each of its targets as a script that would start the same servers. */
export function nxTargets(root: string, directory: string, manifest: Manifest) {
  const project = readJson<Project>(join(root, directory, 'project.json')) ?? (manifest.nx as Project) ?? {};
  const targets = new Map<string, string>();
  for (const { tool, command, targets: names } of INFERRED) {
    // Libraries have a Vite config too, but no page.
    const needed = [configFilesOf(tool), tool === 'vite' ? ['index.html'] : ['.']];
    if (needed.every((choices) => choices.some((name) => existsSync(join(root, directory, name)))))
      for (const name of names) if (!manifest.scripts?.[name]) targets.set(name, command);
  }
  for (const [name, target] of Object.entries(project.targets ?? {})) {
    const script = scriptOf(target ?? {}, directory, project.targets?.build?.options?.main);
    if (script) targets.set(name, script);
  }
  return { name: project.name, targets };
}
