import { basename, dirname, join } from 'node:path';
import { readText } from '../../system/files.ts';
import type { App, ConfigFileFacts } from '../framework.ts';
import { FRAMEWORKS } from '../index.ts';
import { findPortInCommand } from './fixed-port.ts';
import { detectNodeApp, RUNNERS } from './node-app.ts';

const READERS = FRAMEWORKS.flatMap(({ configFiles = [] }) => configFiles);

/** The names of the tracked files that detection reads. */
export const FRAMEWORK_FILES = new Set([
  ...FRAMEWORKS.flatMap(({ marker }) => marker?.file ?? []),
  ...READERS.flatMap(({ endings }) => endings.map((ending) => basename(ending))),
  ...Object.keys(RUNNERS),
  'package.json',
  'Procfile.dev',
]);

/** `bin/dev` and foreman start the Procfile's web process, so a port that is fixed there is the app's. */
function withProcfile(root: string, file: string, app: App | undefined): App | undefined {
  const fixed = findPortInCommand(readText(join(root, file))?.match(/^web:[ \t]*(.*\S)/m)?.[1] ?? '', file);
  if (fixed?.readsPort !== 'nowhere') return app;
  const unknown = { framework: 'Procfile', port: 5000, portVariable: 'PORT', readsPort: 'nowhere' } as const;
  const start = ['foreman', 'start', '-f', 'Procfile.dev'];
  return { ...unknown, ...app, directory: dirname(file), file, start, portArguments: undefined, ...fixed };
}

/** A directory has at most one app. A framework's marker file wins over the package.json beside it. */
export function detectApps(root: string, files: string[]): App[] {
  const named = (name?: string): string[] => files.filter((path) => basename(path) === name);
  const runner = Object.entries(RUNNERS).find(([lockfile]) => files.includes(lockfile))?.[1] ?? 'npm';
  const apps = new Map(
    named('package.json').map((file) => [dirname(file), detectNodeApp(root, file, runner)]),
  );
  for (const { name: framework, marker } of FRAMEWORKS) {
    for (const file of marker ? named(marker.file) : []) {
      const directory = dirname(file);
      const server = marker?.server(join(root, directory));
      if (server) apps.set(directory, { framework, directory, file, portVariable: 'PORT', ...server });
    }
  }
  for (const file of named('Procfile.dev'))
    apps.set(dirname(file), withProcfile(root, file, apps.get(dirname(file))));
  return [...apps.values()].flatMap((app) => app ?? []);
}

export function readConfigFiles(root: string, files: string[]): ConfigFileFacts {
  const facts: ConfigFileFacts = { envFiles: [], hardCoded: [], foreignStacks: [] };
  for (const { endings, read } of READERS) {
    for (const path of files.filter((file) => endings.some((ending) => `/${file}`.endsWith(`/${ending}`))))
      read(readText(join(root, path)) ?? '', path, facts);
  }
  return facts;
}
