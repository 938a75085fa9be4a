import { withOwnDockerNames } from '../../features/compose/plan/docker-names.ts';
import { shellQuote } from '../../shared/shell-quote.ts';
import { routeCompose } from './compose.ts';
import { routeDevContainer, routeDevContainerRun } from './dev-container.ts';
import { type Route, worktreeAt } from './worktree.ts';

/** The options of `docker` itself that take a value, and the variable that says the same. */
const GLOBAL_OPTIONS: Record<string, string | undefined> = {
  '-c': 'DOCKER_CONTEXT',
  '--context': 'DOCKER_CONTEXT',
  '-H': 'DOCKER_HOST',
  '--host': 'DOCKER_HOST',
  '--config': 'DOCKER_CONFIG',
  '-l': undefined,
  '--log-level': undefined,
  '--tlscacert': undefined,
  '--tlscert': undefined,
  '--tlskey': undefined,
  '--connection': undefined,
  '--url': undefined,
};

/** Gives the position of the subcommand, and has this process use the Docker engine that the options choose. */
function takeGlobalOptions(args: string[]): number {
  let position = 0;
  while (args[position]?.startsWith('-')) {
    const [name = '', assigned] = args[position++]?.split(/=(.*)/s) ?? [];
    const value = name in GLOBAL_OPTIONS ? (assigned ?? args[position++]) : undefined;
    const variable = GLOBAL_OPTIONS[name];
    if (variable === 'DOCKER_CONTEXT') delete process.env.DOCKER_HOST;
    if (variable && value) process.env[variable] = value;
  }
  return position;
}

async function routeSubcommand(args: string[]): Promise<Route | undefined> {
  const [subcommand = '', ...rest] = args;
  if (subcommand === 'compose') {
    const route = await routeCompose(rest);
    return route && { ...route, args: [subcommand, ...route.args] };
  }
  const names = (await worktreeAt([process.cwd()]))?.journal.note('dockerNames');
  const own = names ? withOwnDockerNames(args, names) : args;
  return { args: subcommand === 'run' ? await routeDevContainerRun(own) : own, env: {} };
}

async function routeOf(program: string, args: string[]): Promise<Route | undefined> {
  if (program === 'node') return { args, env: await routeDevContainer(args.slice(1)) };
  if (program === 'devcontainer') return { args, env: await routeDevContainer(args) };
  if (program.endsWith('-compose')) return routeCompose(args);
  const position = takeGlobalOptions(args);
  const route = await routeSubcommand(args.slice(position));
  return route && { ...route, args: [...args.slice(0, position), ...route.args] };
}

/** Answers `templates/wrapper.sh`, with the shell commands that make a call of `program` the worktree's own. */
export async function routeDocker([program = '', ...args]: string[]): Promise<string> {
  const route = await routeOf(program, args);
  if (!route) return '';
  const exports = Object.entries(route.env).map(([name, value]) => `export ${name}=${shellQuote(value)}\n`);
  return `${exports.join('')}set -- ${route.args.map(shellQuote).join(' ')}\n`;
}
