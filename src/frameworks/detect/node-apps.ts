import { dirname } from 'node:path';
import { isTest } from '../../features/scan/look/file-kinds.ts';
import { isWithin } from '../../shared/paths.ts';
import type { App, Program } from '../framework.ts';
import { RUNS_A_FILE } from './entry-files.ts';
import { type Command, followScript, scriptOf } from './follow-script.ts';
import {
  type Candidate,
  candidateOf,
  frameworkOf,
  onlyBuilds,
  type Project,
  portOfListen,
} from './node-app.ts';
import { type Package, packageAround } from './packages.ts';

const START_SCRIPTS = ['dev', 'start:dev', 'develop', 'serve', 'start'];
const SERVER_LIBRARY =
  /^(?:express|fastify|koa|hono|elysia|h3|polka|restify|socket\.io|graphql-yoga|apollo-server.*|@apollo\/server|@hapi\/hapi|@nestjs\/core|@adonisjs\/core|@feathersjs\/feathers)$/;

export interface NodeApps {
  apps: App[];
  programs: Program[];
  /** The command for the root's own dev script, unless that only builds. */
  rootStart: string[] | undefined;
}

/** The port that the env files or the config give a program's own server, and the variable that has it. */
export type StatedPort = (app: App) => { portVariable: string; port?: number } | undefined;

function devScriptOf(owner: Package | undefined) {
  return START_SCRIPTS.map((name) => scriptOf(owner, name, owner?.scripts.has(name) !== true)).find(Boolean);
}

/** Storybook and the like have a script of their own, beside the dev script. */
function sideServers(project: Project, owner: Package): Command[] {
  const isSideServer = (words: string[]): boolean => frameworkOf({ words })?.hasOwnScript === true;
  const name = [...owner.scripts].find(([, text]) => isSideServer([text]))?.[0];
  const script = name === undefined ? undefined : scriptOf(owner, name, false);
  return script ? followScript(project.packages, script).filter(({ words }) => isSideServer(words)) : [];
}

/** The servers among the programs of one directory. Weak evidence counts for one program, if no other is a server. */
function serversAmong(candidates: Candidate[], project: Project, statedPort: StatedPort): App[] {
  const plain = candidates.filter(({ command }) => !frameworkOf(command));
  const sure = candidates.filter(({ isServer }) => isServer).map(({ app }) => app);
  const likely =
    plain.find(({ isServer }) => isServer) ??
    plain.find(({ command }) => RUNS_A_FILE.test(command.words[0] ?? '')) ??
    plain[0];
  if (likely === undefined) return sure;
  const { app, command, isServer } = likely;
  const { owner } = command.script;
  const isOwn = (file: string): boolean =>
    (app.directory === '.' || isWithin(app.directory, file)) &&
    packageAround(project.packages, dirname(file)) === packageAround(project.packages, app.directory);
  const listens = project.listens.filter(
    ({ file, port }) =>
      app.isRedirected && isOwn(file) && !isTest(file) && !sure.some((other) => other.port === port),
  );
  // Beside a framework's server, a script is more often a watcher, and PORT the framework's.
  const mayGuess = isServer || sure.length === 0 || app.entry !== undefined;
  const isPortTaken = sure.some((other) => other !== app && other.readsPort !== 'nowhere');
  if (app.portIs === 'unknown' && mayGuess) {
    const listen = listens.shift();
    const stated = isPortTaken ? undefined : statedPort(app);
    Object.assign(app, listen ? portOfListen(listen) : stated && { portIs: 'usual', ...stated });
  }
  const hasLibrary =
    app.isRedirected && !isPortTaken && owner.dependencies.some((name) => SERVER_LIBRARY.test(name));
  if (!isServer && !(mayGuess && (app.portIs !== 'unknown' || hasLibrary))) return sure;
  app.otherPorts = listens.map(({ port }) => ({ label: String(port), port }));
  return isServer ? sure : [...sure, app];
}

/** The servers that the packages' dev scripts start. Those of the root's script come first. */
export function detectNodeApps(project: Project, statedPort: StatedPort): NodeApps {
  const { packages, runner } = project;
  const rootScript = devScriptOf(packages.get('.'));
  const fromRoot = rootScript ? followScript(packages, rootScript) : [];
  const byDirectory = new Map<string, Candidate[]>();
  const add = (commands: Command[], isStartedByRoot: boolean): void => {
    for (const command of commands) {
      const candidate = candidateOf(command, project);
      const known = byDirectory.get(command.directory) ?? [];
      const isKnown = known.some(
        (other) =>
          String(other.command.words) === String(command.words) && other.app.port === candidate?.app.port,
      );
      if (!candidate || isKnown || command.directory.startsWith('..')) continue;
      candidate.app.isStartedByRoot = isStartedByRoot;
      byDirectory.set(command.directory, [...known, candidate]);
    }
  };
  add(fromRoot, true);
  const reached = new Set(fromRoot.filter(({ isAwaited }) => !isAwaited).map(({ directory }) => directory));
  for (const owner of packages.values()) {
    const script = reached.has(owner.directory) || owner.directory === '.' ? undefined : devScriptOf(owner);
    const commands = script ? followScript(packages, script) : [];
    add(
      commands.filter(({ directory }) => !reached.has(directory)),
      false,
    );
    for (const { directory } of commands) if (byDirectory.has(directory)) reached.add(directory);
  }

  const groups = [...byDirectory.values()];
  const apps = groups.flatMap((candidates) => serversAmong(candidates, project, statedPort));
  // A framework's way of loading env files decides for its directory.
  const programs: Program[] = groups
    .flat()
    .sort((a, b) => Number(!frameworkOf(a.command)) - Number(!frameworkOf(b.command)))
    .map(({ app }) => app);
  for (const command of [...packages.values()].flatMap((owner) => sideServers(project, owner))) {
    const app = candidateOf(command, project)?.app;
    const isKnown = apps.some(
      (other) => other.directory === app?.directory && other.framework === app.framework,
    );
    if (app && !isKnown) apps.push({ ...app, name: app.framework, isOnRequest: true });
  }
  const startsSomething = fromRoot.some((command) => !onlyBuilds(command));
  const rootStart =
    rootScript && !rootScript.isTarget && startsSomething ? [runner, 'run', rootScript.name] : undefined;
  return { apps, programs, rootStart };
}
