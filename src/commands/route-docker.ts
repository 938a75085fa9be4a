import { basename } from 'node:path';
import { shellQuote } from '../shared/shell-quote.ts';
import { type Route, routeCompose } from './route-compose.ts';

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

async function routeOf(program: string, args: string[]): Promise<Route | undefined> {
  if (basename(program).endsWith('-compose')) return routeCompose(args);
  const position = takeGlobalOptions(args);
  const route = args[position] === 'compose' ? await routeCompose(args.slice(position + 1)) : undefined;
  return route && { ...route, args: [...args.slice(0, position + 1), ...route.args] };
}

/** Answers `templates/wrapper.sh`, with the shell commands that make a call of `program` the worktree's own. */
export async function routeDocker([program = '', ...args]: string[]): Promise<string> {
  const route = await routeOf(program, args);
  if (!route) return '';
  const exports = Object.entries(route.env).map(([name, value]) => `export ${name}=${shellQuote(value)}\n`);
  return `${exports.join('')}set -- ${route.args.map(shellQuote).join(' ')}\n`;
}
