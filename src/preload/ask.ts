import { existsSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { PortRequest } from '../features/redirect/table.ts';
import { orNothing } from '../shared/or-nothing.ts';
import { callStack, packageName, realScript } from './program.ts';

// Taken now, before it is replaced by one that would preload this module into wt-env.
const { spawnSync }: typeof import('node:child_process') = require('node:child_process');

/** The Node and the wt-env that were last used. */
const recordedCommand = (): string[] =>
  orNothing(() => JSON.parse(readFileSync(join(import.meta.dirname, 'command.json'), 'utf8'))) ?? [];

/** As a library, wt-env runs inside the project's process, and must reach the main checkout's databases. */
export function isCalledByWtEnv(): boolean {
  const [, cli] = recordedCommand();
  const stack = callStack();
  return stack.includes('/wt-env/dist/') || (cli !== undefined && stack.includes(`${dirname(cli)}/`));
}

/** A project's script may run the command itself. */
export const isWtEnv = (): boolean =>
  realScript().endsWith('/dist/cli.js') &&
  (packageName() === 'wt-env' || realScript() === recordedCommand()[1]);

/** Has wt-env claim a port, if it should be claimed. The caller waits, because `listen` and `connect` cannot. */
export function ask(request: PortRequest, root: string): { isHeld: boolean } {
  const recorded = recordedCommand();
  // An upgrade may have removed them.
  const [program = '', ...args] = recorded.length > 0 && recorded.every(existsSync) ? recorded : ['wt-env'];
  const env = {
    ...process.env,
    // Turborepo drops it.
    XDG_STATE_HOME: dirname(dirname(import.meta.dirname)),
    // These could make wt-env wait for a debugger, or slow its start.
    NODE_OPTIONS: '',
    NODE_V8_COVERAGE: '',
    NODE_EXTRA_CA_CERTS: '',
  };
  const { status, stdout, stderr, error } = spawnSync(
    program,
    [...args, 'claim-port', JSON.stringify(request)],
    { cwd: root, env, encoding: 'utf8' },
  );
  if (status === 0) return JSON.parse(stdout);
  const subject = 'port' in request ? `port ${request.port}` : 'the ports';
  throw new Error(
    `wt-env could not check ${subject} for this worktree: ${error?.message ?? stderr.trim()}\nRun \`wt-env up\` there, or set \`redirect: false\` in worktree.env.yaml.`,
  );
}
