import { basename, delimiter, join } from 'node:path';
import {
  requireOption,
  SHARED_OPTION,
  usesPermissions,
  withoutFolder,
  withoutOption,
} from '../shared/redirect-options.ts';
import { browserArguments } from './browsers.ts';
import type { Ports } from './ports.ts';
import { packageName } from './program.ts';

interface SpawnOptions {
  file: string;
  args: string[];
  /** `NAME=value` */
  envPairs?: string[];
}

// The module itself, whose functions are replaced below. An import would give a copy.
const programs: typeof import('node:child_process') = require('node:child_process');

const OPTION = requireOption(join(import.meta.dirname, 'preload.cjs'));
const WRAPPERS = join(import.meta.dirname, 'bin');

/** Next.js garbles a second `--require`. The dotenv launchers set `NODE_OPTIONS` from a file only when it is unset. */
const MUST_NOT_SEE_IT = /^(?:next|dotenv|dotenv-cli|@dotenvx\/dotenvx|env-cmd)$/;

/** The child's `NODE_OPTIONS` and `PATH`. `words` are its program and arguments. */
function childVariables(
  words: string[],
  { NODE_OPTIONS, PATH }: NodeJS.ProcessEnv,
  ports: Ports,
): NodeJS.ProcessEnv {
  const own = withoutOption(NODE_OPTIONS, OPTION);
  const mustLackIt = usesPermissions([...words, own]) || /^(?:docker|podman)/.test(basename(words[0] ?? ''));
  const isWanted = !mustLackIt && (own !== NODE_OPTIONS || ports.table() !== undefined);
  const shared =
    ports.sharedOnce.length > 0 && !own?.includes(SHARED_OPTION) && SHARED_OPTION + ports.sharedOnce.join();
  return {
    NODE_OPTIONS: isWanted ? [OPTION, own, shared].filter(Boolean).join(' ') : own,
    // Package managers put their own folders first, Yarn with a `node` in it.
    PATH: PATH?.split(delimiter).includes(WRAPPERS)
      ? WRAPPERS + delimiter + withoutFolder(PATH, WRAPPERS)
      : PATH,
  };
}

function redirectSpawns(ports: Ports): void {
  const prototype = programs.ChildProcess.prototype as unknown as { spawn(options: SpawnOptions): unknown };
  const { spawn } = prototype;
  prototype.spawn = function (options) {
    const { file, args = [], envPairs } = options;
    if (!envPairs) return spawn.call(this, options);
    const read = (name: string): string | undefined =>
      envPairs.find((pair) => pair.startsWith(`${name}=`))?.slice(name.length + 1);
    const changed = childVariables(
      [file, ...args],
      { NODE_OPTIONS: read('NODE_OPTIONS'), PATH: read('PATH') },
      ports,
    );
    return spawn.call(this, {
      ...options,
      args: browserArguments(file, args, ports),
      envPairs: [
        ...envPairs.filter((pair) => !/^(?:NODE_OPTIONS|PATH)=/.test(pair)),
        ...Object.entries(changed).flatMap(([name, value]) =>
          value === undefined ? [] : `${name}=${value}`,
        ),
      ],
    });
  };
}

/** These do not go through `ChildProcess`. Each takes a program, then perhaps its arguments, then perhaps options. */
function redirectBlockingSpawns(ports: Ports): void {
  for (const name of ['spawnSync', 'execFileSync', 'execSync'] as const) {
    const original = programs[name];
    const redirected = (...given: unknown[]): unknown => {
      const args = given.find(Array.isArray);
      const options = given.find((item) => item && typeof item === 'object' && item !== args) as
        | { env?: NodeJS.ProcessEnv }
        | undefined;
      // Node also passes on the variables that the object inherits.
      const env: NodeJS.ProcessEnv = {};
      const source = options?.env ?? process.env;
      for (const variable in source) env[variable] = source[variable];
      Object.assign(env, childVariables([given[0], ...(args ?? [])].map(String), env, ports));
      return Reflect.apply(original, programs, [given[0], ...(args ? [args] : []), { ...options, env }]);
    };
    Object.assign(programs, { [name]: redirected });
  }
}

/** Keeps the redirect in the processes that this one starts, and extends it to browsers. */
export function redirectChildren(ports: Ports): void {
  redirectSpawns(ports);
  redirectBlockingSpawns(ports);
  if (!MUST_NOT_SEE_IT.test(packageName()) || !ports.table()) return;
  const own = withoutOption(process.env.NODE_OPTIONS, OPTION);
  if (own) process.env.NODE_OPTIONS = own;
  else delete process.env.NODE_OPTIONS;
}
