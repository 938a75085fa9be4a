import { existsSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { App } from '../config/types.ts';
import { readText } from '../system/files.ts';
import { detectNodeApp } from './detect-node-app.ts';
import { findPinnedPort } from './pinned-port.ts';

type Row = Omit<App, 'directory' | 'file'>;

/** Frameworks that are known by a file of theirs. They come before the directory's `package.json`. */
const BY_FILE: Record<string, Row> = {
  'manage.py': {
    framework: 'Django',
    port: 8000,
    portVariable: 'PORT',
    readsPort: 'nowhere',
    start: ['python3', 'manage.py', 'runserver'],
    portArguments: ['{port}'],
  },
  'config.ru': {
    framework: 'Rails',
    port: 3000,
    portVariable: 'PORT',
    readsPort: 'environment',
    start: ['bin/rails', 'server'],
    portArguments: ['--port', '{port}'],
    loader: 'next',
  },
  artisan: {
    framework: 'Laravel',
    port: 8000,
    portVariable: 'SERVER_PORT',
    readsPort: 'file',
    start: ['php', 'artisan', 'serve'],
    portArguments: ['--port={port}'],
  },
};

/** Sinatra and the other Ruby frameworks have a `config.ru` too. */
const RACK = {
  framework: 'Rack',
  port: 9292,
  readsPort: 'nowhere',
  start: ['bundle', 'exec', 'rackup'],
} satisfies Partial<Row>;

const RUNNERS: Record<string, string> = {
  'pnpm-lock.yaml': 'pnpm',
  'yarn.lock': 'yarn',
  'bun.lock': 'bun',
  'bun.lockb': 'bun',
};

export const APP_FILES = [...Object.keys(BY_FILE), ...Object.keys(RUNNERS), 'package.json', 'Procfile.dev'];

function detectByFile(root: string, file: string, row: Row): App {
  const directory = dirname(file);
  const has = (name: string): boolean => existsSync(join(root, directory, name));
  const hasDotenv = row.loader && /\bdotenv/.test(readText(join(root, directory, 'Gemfile')) ?? '');
  const app = { ...row, directory, file, loader: hasDotenv ? row.loader : undefined };
  if (row.framework === 'Rails' && !has('bin/rails') && !has('config/application.rb'))
    return { ...app, ...RACK };
  const runner = row.framework === 'Django' && ['uv', 'poetry'].find((name) => has(`${name}.lock`));
  return runner ? { ...app, start: [runner, 'run', 'python', ...row.start.slice(1)] } : app;
}

/** A Procfile's web process is what `bin/dev` and foreman really start. */
function withProcfile(root: string, file: string, app: App | undefined): App | undefined {
  const web = readText(join(root, file))?.match(/^web:[ \t]*(.*\S)/m)?.[1];
  const pinned = web === undefined ? undefined : findPinnedPort(web, file);
  if (pinned?.readsPort !== 'nowhere') return app;
  const unknown = {
    framework: 'Procfile',
    port: 5000,
    portVariable: 'PORT',
    readsPort: 'nowhere',
  } as const;
  const start = ['foreman', 'start', '-f', 'Procfile.dev'];
  return { ...unknown, ...app, directory: dirname(file), file, start, portArguments: undefined, ...pinned };
}

/** At most one server a directory. */
export function detectApps(root: string, files: string[]): App[] {
  const named = (name: string): string[] => files.filter((path) => basename(path) === name);
  const runner = Object.entries(RUNNERS).find(([lockfile]) => files.includes(lockfile))?.[1] ?? 'npm';
  const apps = new Map<string, App | undefined>();
  for (const file of named('package.json')) apps.set(dirname(file), detectNodeApp(root, file, runner));
  for (const [name, row] of Object.entries(BY_FILE)) {
    for (const file of named(name)) apps.set(dirname(file), detectByFile(root, file, row));
  }
  for (const file of named('Procfile.dev'))
    apps.set(dirname(file), withProcfile(root, file, apps.get(dirname(file))));
  return [...apps.values()].flatMap((app) => app ?? []);
}
