import { isIP, type Socket } from 'node:net';
import { isLocalHost } from '../shared/local-host.ts';
import { orNothing } from '../shared/or-nothing.ts';
import type { Ports } from './ports.ts';
import { packageName } from './program.ts';
import { say } from './say.ts';

type Connect = (this: Socket, ...args: unknown[]) => Socket;
type Target = { port?: unknown; host?: unknown; path?: unknown; lookup?: unknown };

/** Tells child processes that the project names a fixed port, which a browser would follow. */
export const DIALLED_VARIABLE = 'WT_ENV_DIALLED';

/** These dial until a server is up, so a refusal is no news. */
const WAITS_FOR_SERVERS = /playwright|^wait-(?:on|port)$|^start-server-and-test$/;

export const isLoopback = (host: string): boolean => isLocalHost(host.replace(/^::ffff:/, ''));

function isThisMachine(address: string): boolean {
  const { networkInterfaces }: typeof import('node:os') = require('node:os');
  const own = Object.values(orNothing(networkInterfaces) ?? {}).flat();
  return isLoopback(address) || own.some((other) => other?.address === address);
}

export function explainRefusal(asked: number, port: number, ports: Ports): void {
  if (ports.sharedOnce.includes(port) || WAITS_FOR_SERVERS.test(packageName())) return;
  say(
    `nothing listens on ${port}, this worktree's port for ${asked}. To use the main checkout's server, run \`wt-env run --shared ${asked} -- COMMAND\`, or put \`${asked}: shared\` under \`ports:\` in worktree.env.yaml.`,
  );
}

/** `connect` takes a port and a host, an object, or the array into which `net.connect` has put that object. */
function targetOf([first, second]: unknown[]): Target {
  if (Array.isArray(first)) return targetOf(first);
  return typeof first === 'object' && first !== null
    ? first
    : { port: first, host: typeof second === 'string' ? second : undefined };
}

function withPort([first, ...rest]: unknown[], port: number): unknown[] {
  // Node knows the array by a symbol on it.
  if (Array.isArray(first)) return [Object.assign([], first, withPort(first, port)), ...rest];
  return [typeof first === 'object' ? { ...first, port } : port, ...rest];
}

export function redirectDials(prototype: Socket, ports: Ports): void {
  const connect = prototype.connect as Connect;

  function connectLocally(socket: Socket, asked: number, args: unknown[]): Socket {
    let port: number;
    try {
      port = ports.toDial(asked);
    } catch (error) {
      return socket.destroy(error as Error);
    }
    if (port !== asked) process.env[DIALLED_VARIABLE] = '1';
    // An env file may have given it the worktree's own port already.
    const table = ports.table();
    const original = table && ports.dialled(table).find(([, to]) => to === port)?.[0];
    if (original)
      socket.once(require('node:events').errorMonitor, (error: NodeJS.ErrnoException) => {
        if (error.code === 'ECONNREFUSED') explainRefusal(original, port, ports);
      });
    return connect.apply(socket, port === asked ? args : withPort(args, port));
  }

  const redirected: Connect = function (...args) {
    const target = targetOf(args);
    const [asked, host] = [Number(target.port), String(target.host || 'localhost')];
    if (target.path || !(asked > 0 && asked <= 65535)) return connect.apply(this, args);
    if (isLoopback(host)) return connectLocally(this, asked, args);
    const table = !target.lookup && ports.table();
    if (!table || !ports.moved(table, asked, 'dial')) return connect.apply(this, args);

    if (isIP(host))
      return isThisMachine(host) ? connectLocally(this, asked, args) : connect.apply(this, args);

    // A name such as `shop.test` may stand for this machine. While `connecting` is set, Node holds writes back.
    const isReconnecting = this.destroyed;
    Object.assign(this, { connecting: true });
    require('node:dns').lookup(host, (_error: unknown, address = '') => {
      if (this.destroyed && !isReconnecting) return;
      Object.assign(this, { connecting: false });
      if (isThisMachine(address)) connectLocally(this, asked, args);
      else connect.apply(this, args);
    });
    return this;
  };
  prototype.connect = redirected as Socket['connect'];
}
