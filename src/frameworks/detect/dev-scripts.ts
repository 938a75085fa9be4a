import { basename, dirname } from 'node:path';
import type { App } from '../framework.ts';
import { isUsualCommand } from '../start-commands.ts';
import { findPortInCommand } from './fixed-port.ts';
import { type Command, followScript, type Script, scriptOf } from './follow-script.ts';
import { candidateOf, type Project } from './node-app.ts';
import { type Package, packageAround } from './packages.ts';
import { TASK_FILES } from './tasks/runners.ts';

const START_SCRIPTS = ['dev', 'start:dev', 'develop', 'serve', 'start'];
const START_TASKS = ['dev', 'run', 'serve', 'start', 'server', 'runserver', 'up'];

/** These start a program that stays, though we cannot tell that it serves. Other tasks named `dev` often only install. */
const RUNS_THE_PROJECT =
  /^(?:(?:go|cargo|dotnet) (?:run|watch)|air|(?:docker|podman)[ -]compose .*\bup|\S*(?:mvnw?|gradlew?) .*(?::run|bootRun)|mix phx\.server)\b/;

/** What a directory's developers type to start it, and the programs which that starts. */
export interface DevScript {
  script: Script;
  commands: Command[];
}

/** A command that is typed in a directory, as a script that can be followed. */
export function typedScript({ packages }: Project, file: string, words: string[]): Script {
  const { dependencies = [], main } = packageAround(packages, dirname(file)) ?? {};
  const [scripts, targets] = [new Map(), new Map()];
  const owner: Package = {
    directory: dirname(file),
    file,
    name: '',
    scripts,
    targets,
    dependencies,
    main,
    isMember: false,
  };
  return { owner, name: words.at(-1) ?? '', text: words.join(' '), isTarget: false, typed: words };
}

const runnerOf = (file: string): string | undefined =>
  Object.entries(TASK_FILES).find(([, names]) => names.includes(basename(file)))?.[0];

/** The Makefiles and justfiles of the root, and of directories that hold an app's files. A C project may have thousands more. */
export function taskFilesAmong(files: string[]): string[] {
  const withApp = new Set(files.filter((file) => !runnerOf(file)).map(dirname)).add('.');
  return files.filter((file) => runnerOf(file) && withApp.has(dirname(file)));
}

function appStartedBy({ words, directory }: Command, { others }: Project): App | undefined {
  const app = others.get(directory);
  return app && isUsualCommand(words, app) ? app : undefined;
}

/** Marks the apps of `others` that the root's task starts. Gives whether all of them get the worktree's port there. */
export function markStarted(commands: Command[], project: Project, redirect: boolean): boolean {
  const started = commands.flatMap((command) => {
    const app = appStartedBy(command, project);
    const assigned = `${command.words.join(' ')} PORT=${command.variables[app?.portVariable ?? '']}`;
    return app ? { app, stated: findPortInCommand(assigned, app.file, '') } : [];
  });
  // The task has only the root's variables.
  const areMoved = started.every(
    ({ app, stated }) =>
      (redirect && app.isRedirected) || (app.directory === '.' && (stated ?? app).readsPort !== 'nowhere'),
  );
  for (const { app, stated } of areMoved ? started : [])
    Object.assign(app, stated, { isStartedByRoot: true });
  return areMoved;
}

/** The package's dev script, unless a Makefile or justfile beside it has a task that starts more servers. */
export function devScriptIn(project: Project, directory: string): DevScript | undefined {
  const follow = (script: Script): DevScript => ({ script, commands: followScript(project, script) });
  const owner = project.packages.get(directory);
  const script = START_SCRIPTS.map((name) => scriptOf(owner, name, owner?.scripts.has(name) !== true)).find(
    Boolean,
  );
  const own = script && follow(script);
  const files = project.taskFiles.filter((file) => dirname(file) === directory);
  if (files.length === 0) return own;

  const servers = ({ commands }: DevScript): number =>
    commands.filter((command) => candidateOf(command, project)?.isServer || appStartedBy(command, project))
      .length;
  const tasks = START_TASKS.flatMap((name) =>
    files.map((file) => follow(typedScript(project, file, [runnerOf(file) ?? '', name]))),
  );
  const serving = tasks.find((task) => servers(task) > 0);
  if (serving) return own && servers(own) >= servers(serving) ? own : serving;
  const runsProject = ({ words, isAwaited }: Command): boolean =>
    !isAwaited && RUNS_THE_PROJECT.test(words.join(' '));
  return own ?? tasks.find(({ commands }) => commands.some(runsProject));
}
