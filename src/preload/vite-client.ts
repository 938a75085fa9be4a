import type { IncomingMessage, ServerResponse } from 'node:http';
import type { Server } from 'node:net';
import type { Ports } from './ports.ts';

const SOCKET_PORT = /^(const (?:hmrPort = |directSocketHost = "[^"\n]*:))(\d+)/gm;

const fixed = new WeakSet<Server>();

/** Vite writes the port of its hot reload into the script that it serves, and the user's browser is not redirected. */
export function fixViteClient(server: Server, ports: Ports): void {
  // A request listener of ours would make a probe look like a server, so the event itself is watched.
  if (fixed.has(server)) return;
  fixed.add(server);
  const own = Object.getOwnPropertyDescriptor(server, 'emit')?.value;
  const watch = function (this: Server, event: string, ...args: unknown[]): boolean {
    const [request, response] = args as [IncomingMessage, ServerResponse];
    if (event === 'request' && request.url?.endsWith('/@vite/client')) rewrite(request, response, ports);
    return Reflect.apply(own ?? Object.getPrototypeOf(this).emit, this, [event, ...args]);
  };
  Object.defineProperty(server, 'emit', { value: watch, configurable: true, writable: true });
}

function rewrite(request: IncomingMessage, response: ServerResponse, ports: Ports): void {
  // The script must come whole and uncompressed. A cached one may be from before the port moved.
  for (const header of ['accept-encoding', 'if-none-match']) delete request.headers[header];
  const { end } = response;
  response.end = function (this: ServerResponse, body: unknown, ...rest: unknown[]) {
    const table = ports.table();
    // Express's `compression` sends the headers first, but with no length in them.
    if (!this.headersSent) this.removeHeader('content-length');
    const canChange =
      table && !this.hasHeader('content-length') && (typeof body === 'string' || Buffer.isBuffer(body));
    const move = (_whole: string, lead: string, port: string): string =>
      lead + ((table && ports.moved(table, Number(port), 'listen')) ?? port);
    return Reflect.apply(end, this, [canChange ? String(body).replace(SOCKET_PORT, move) : body, ...rest]);
  } as ServerResponse['end'];
}
