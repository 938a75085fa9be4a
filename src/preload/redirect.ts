import { Server, Socket } from 'node:net';
import { isWtEnv } from './ask.ts';
import { redirectChildren } from './children.ts';
import { redirectDials } from './dial.ts';
import { redirectListens } from './listen.ts';
import { Ports } from './ports.ts';
import { redirectRuntime } from './runtimes.ts';
import { prepareProgram } from './start-up.ts';
import type { Worktree } from './worktree.ts';

export function redirect(worktree: Worktree): void {
  if (isWtEnv()) return;
  const ports = new Ports(worktree);
  redirectListens(Server.prototype, Server.prototype, ports);
  redirectDials(Socket.prototype, ports);
  const { Bun, Deno } = globalThis as { Bun?: object; Deno?: object };
  const runtime = Bun ?? Deno;
  if (runtime) {
    // Their HTTP server is not built on their `net.Server`.
    redirectListens(require('node:http').Server.prototype, Server.prototype, ports);
    redirectRuntime(runtime, ports);
  } else redirectChildren(ports);
  prepareProgram(ports);
}
