import { basename, dirname, join } from 'node:path';
import { readText } from '../../system/files.ts';
import type { App } from '../framework.ts';
import { typedScript } from './dev-scripts.ts';
import { findPortInCommand, statedPort } from './fixed-port.ts';
import { type Command, followScript } from './follow-script.ts';
import { candidateOf, type Project } from './node-app.ts';

export const PROCFILES = ['Procfile.dev', 'Procfile'];

const MANAGER = /\b(?:foreman|overmind|hivemind|honcho|forego|goreman)\b/;
const RUBY = /^(?:\S*\/)?(?:bundle|ruby|rails|rake|puma|rackup|unicorn)(?: |$)/;
const RUBY_SERVER = /\b(?:rails\W+(?:s|server)|puma|rackup|unicorn|falcon)\b/;
/** These are often given the web server's PORT, for the links that they write. */
const WORKER = /\b(?:sidekiq|resque|good_job|que|clockwork|jobs|rake|celery)\b/;
/** Each manager gives its first process PORT, or else 5000, and adds 100 for each further one. */
const [USUAL_BASE, STEP] = [5000, 100];

/** How the processes of a directory's Procfile are started. */
interface Launch {
  directory: string;
  file: string;
  start: string[];
  /** What the launcher says of the first process's port. */
  base: Partial<App> | undefined;
}

interface Process {
  name: string;
  text: string;
  /** What its manager adds to PORT. */
  step: number;
}

const fixedAt = (port: string | number) => ({ ...statedPort(port), readsPort: 'nowhere' }) as const;

/** A script in Ruby has quotes and commas between a command's words. */
const asShell = (line: string): string => line.replace(/["'], *["']/g, ' ');

const linesOf = (root: string, path: string): string[] =>
  (readText(join(root, path)) ?? '')
    .replace(/^\uFEFF/, '')
    .split(/\r\n?|\n/)
    .filter((line) => !/^\s*#/.test(line));

/** What a server's command says of its port, also as `--bind HOST:PORT`. */
function portIn(text: string, file: string): Partial<App> | undefined {
  const bound = text.match(/(?:^| )(?:-b|--bind)[ =]\S*:(\d+)\b/)?.[1];
  return bound ? fixedAt(bound) : findPortInCommand(text, file);
}

function launchIn(root: string, directory: string, files: string[]): Launch | undefined {
  const script = linesOf(root, join(directory, 'bin/dev'));
  const options = linesOf(root, join(directory, '.foreman')).join('\n');
  const fixed = options.match(/^port:\s*["']?(\d+)/m)?.[1];
  const inOptions = fixed ? fixedAt(fixed) : undefined;
  if (!script.some((line) => MANAGER.test(line))) {
    const file = join(directory, 'Procfile.dev');
    const start = ['foreman', 'start', '-f', 'Procfile.dev'];
    return files.includes(file) ? { directory, file, start, base: inOptions } : undefined;
  }
  const name = [...script, options].join('\n').match(/\bProcfile[\w.-]*/)?.[0] ?? 'Procfile';
  // The manager's own option beats the variable.
  const [inCommand, inVariable] = [MANAGER, /\bPORT=/].map((pattern) =>
    findPortInCommand(asShell(script.filter((line) => pattern.test(line)).join(' ')), ''),
  );
  const base = inCommand?.port ? inCommand : (inOptions ?? inVariable);
  return { directory, file: join(directory, name), start: ['bin/dev'], base };
}

const commandsOf = ({ text }: Process, { file }: Launch, project: Project): Command[] =>
  followScript(project, typedScript(project, file, [text]));

/** For a server that listens on the PORT which the manager gives it. */
function givenPort({ step }: Process, { base }: Launch): Partial<App> {
  const port = (base?.port ?? USUAL_BASE) + step;
  if (base?.readsPort === 'nowhere') return fixedAt(port);
  return { ...(base?.port && statedPort(port)), managedPort: { port, step } };
}

/** The directory's app in another language, as its process starts it. Nothing, if that would not move its port. */
function mainApp(app: App, process: Process, launch: Launch, redirect: boolean): App | undefined {
  const inCommand = portIn(process.text, launch.file);
  if (inCommand?.readsPort === 'nowhere') return { ...app, file: launch.file, ...inCommand };
  if (inCommand && inCommand.portVariable !== 'PORT') return { ...app, ...inCommand };
  const isRedirected = redirect && app.isRedirected;
  // Puma's usual config reads PORT.
  if (!inCommand && app.readsPort === 'nowhere' && !/\bpuma\b/.test(process.text))
    return isRedirected ? app : undefined;
  const given = givenPort(process, launch);
  if (!isRedirected && (process.step > 0 || given.readsPort === 'nowhere')) return undefined;
  return { ...app, readsPort: 'environment', ...given };
}

/** The servers among the programs that a further process runs. The directory's PORT is not theirs. */
function furtherApps(process: Process, launch: Launch, project: Project): App[] {
  return commandsOf(process, launch, project).flatMap((command): App[] => {
    const { app, isServer } = candidateOf(command, project) ?? {};
    const text = command.words.join(' ');
    const [program = ''] = command.words;
    const [firstLine = ''] = /^(?:\.|bin|scripts?)\//.test(program)
      ? (readText(join(project.root, command.directory, program))?.split('\n', 1) ?? [])
      : [];
    const ruby = (RUBY.test(text) || /^#!.*\bruby\b/.test(firstLine)) && {
      framework: 'Rack',
      isRedirected: true,
    };
    if (
      !app ||
      (WORKER.test(text) && !RUBY_SERVER.test(text)) ||
      !(isServer || (ruby && RUBY_SERVER.test(text)))
    )
      return [];
    const own: App = { ...app, ...ruby, readsPort: 'nowhere', edit: undefined, directStart: undefined };
    const stated = portIn(text, launch.file);
    if (stated?.readsPort === 'nowhere') return [{ ...own, port: stated.port ?? own.port, portIs: 'stated' }];
    if (app.readsPort === 'nowhere' || app.portVariable !== 'PORT') return [own];
    const given = givenPort(process, launch);
    return own.isRedirected ? [{ ...own, ...statedPort(given.managedPort?.port ?? 0), ...given }] : [];
  });
}

function appsOf(launch: Launch, own: App | undefined, project: Project, redirect: boolean): App[] {
  const processes = linesOf(project.root, launch.file)
    .flatMap((line) => [...line.matchAll(/^([\w-]+):\s*(\S.*)/g)])
    .map(([, name = '', text = ''], index): Process => ({ name, text: text.trim(), step: index * STEP }));
  const servers = processes.filter(({ text }) => RUBY_SERVER.test(text));
  const main =
    own &&
    (servers.find(({ text }) => /\brails\b/.test(text)) ??
      servers[0] ??
      processes.find(({ name }) => name === 'web'));
  const first = own && main && mainApp(own, main, launch, redirect);
  if (own && !first) return [];
  const started = {
    start: launch.start,
    startsIn: launch.directory,
    portArguments: undefined,
    isStartedByRoot: false,
  };
  return processes.flatMap((process) =>
    (first && process === main ? [first] : furtherApps(process, launch, project)).map((app) => ({
      ...app,
      ...started,
      name: process.name,
    })),
  );
}

/**
 * The apps, with those that a Procfile or `bin/dev` starts as it starts them. `others` are the apps of other languages
 * than JavaScript, by directory.
 */
export function withProcfiles(
  found: App[],
  others: Map<string, App>,
  files: string[],
  project: Project,
  redirect: boolean,
): App[] {
  const withProcfile = files.filter((file) => PROCFILES.includes(basename(file))).map(dirname);
  let apps = found;
  for (const directory of new Set([...others.keys(), ...withProcfile])) {
    const own = others.get(directory);
    const launch = launchIn(project.root, directory, files);
    const started = launch ? appsOf(launch, own, project, redirect) : [];
    // Rails 8's `bin/dev` only starts the server.
    const script = join(directory, 'bin/dev');
    const line = own && !launch && linesOf(project.root, script).find((one) => RUBY_SERVER.test(one));
    if (line)
      apps = apps.map((app) =>
        app === own
          ? { ...app, start: ['bin/dev'], ...portIn(asShell(line), script), directStart: undefined }
          : app,
      );
    // A package's own dev script needs no foreman.
    const hasDevScript =
      !own && launch?.start[0] !== 'bin/dev' && found.some((app) => app.startsIn === directory);
    if (started.length === 0 || hasDevScript) continue;
    const isStarted = (app: App): boolean =>
      app === own ||
      started.some((one) =>
        (['directory', 'framework', 'entry'] as const).every((key) => one[key] === app[key]),
      );
    apps = [...started, ...apps.filter((app) => !isStarted(app))];
  }
  return apps;
}
