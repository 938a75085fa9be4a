import { channel } from 'node:diagnostics_channel';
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

const OPTION = requireOption(join(import.meta.dirname, 'preload.cjs'));
const WRAPPERS = join(import.meta.dirname, 'bin');

/** Next.js garbles a second `--require`, and the others set `NODE_OPTIONS` from a file only when it is unset. */
const MUST_NOT_SEE_IT = /^(?:next|dotenv|dotenv-cli|@dotenvx\/dotenvx|env-cmd)$/;

function childEnvironment({ file, args, envPairs = [] }: SpawnOptions, ports: Ports): string[] {
  const read = (name: string): string | undefined =>
    envPairs.find((pair) => pair.startsWith(`${name}=`))?.slice(name.length + 1);
  const [options, path] = [read('NODE_OPTIONS'), read('PATH')];
  const own = withoutOption(options, OPTION);
  const mustLackIt = usesPermissions([...args, own]) || /^(?:docker|podman)/.test(basename(file));
  const isWanted = !mustLackIt && (own !== options || ports.table() !== undefined);
  const shared =
    ports.sharedOnce.length > 0 && !own?.includes(SHARED_OPTION) && SHARED_OPTION + ports.sharedOnce.join();
  const changed = {
    NODE_OPTIONS: isWanted ? [OPTION, own, shared].filter(Boolean).join(' ') : own,
    // Package managers put their own folders first, Yarn with a `node` in it.
    PATH: path?.split(delimiter).includes(WRAPPERS)
      ? WRAPPERS + delimiter + withoutFolder(path, WRAPPERS)
      : path,
  };
  return [
    ...envPairs.filter((pair) => !/^(?:NODE_OPTIONS|PATH)=/.test(pair)),
    ...Object.entries(changed).flatMap(([name, value]) => (value === undefined ? [] : `${name}=${value}`)),
  ];
}

/** Keeps the redirect in the processes that this one starts, and extends it to browsers. */
export function redirectChildren(ports: Ports): void {
  // Node announces each child before it starts it. Loading `node:child_process` here would cost every process 2 ms.
  const children = channel('child_process');
  // Older Nodes drop a channel that nothing refers to.
  Object.defineProperty(process, Symbol('wt-env'), { value: children });
  children.subscribe((message) => {
    const child = (message as { process: { spawn(options: SpawnOptions): unknown } }).process;
    const { spawn } = child;
    const redirected = (options: SpawnOptions): unknown => {
      const args = browserArguments(options.file, options.args ?? [], ports);
      return spawn.call(child, {
        ...options,
        args,
        envPairs: options.envPairs && childEnvironment(options, ports),
      });
    };
    Object.defineProperty(child, 'spawn', { value: redirected, configurable: true, writable: true });
  });

  if (!MUST_NOT_SEE_IT.test(packageName()) || !ports.table()) return;
  const own = withoutOption(process.env.NODE_OPTIONS, OPTION);
  if (own) process.env.NODE_OPTIONS = own;
  else delete process.env.NODE_OPTIONS;
}
