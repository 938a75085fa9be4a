import { explainRefusal, isLoopback } from './dial.ts';
import type { Ports } from './ports.ts';

type Call = (...args: unknown[]) => unknown;
type Options = { port?: unknown; hostname?: string; unix?: unknown; path?: unknown };

function wrap(owner: object, name: string, change: (args: unknown[]) => unknown[]): void {
  const original = Reflect.get(owner, name) as Call | undefined;
  if (!original) return;
  const value = new Proxy(original, {
    apply: (target, self, args) => Reflect.apply(target, self, change(args)),
    construct: (target, args, self) => Reflect.construct(target, change(args), self),
  });
  Object.defineProperty(owner, name, { value });
}

/** The options may be an instance of a class, with its handlers on the prototype, or on fields that are private. */
const withPort = (options: Options, port: number): Options =>
  Object.getPrototypeOf(options) === Object.prototype
    ? { ...options, port }
    : Object.defineProperty(options, 'port', {
        value: port,
        configurable: true,
        writable: true,
        enumerable: true,
      });

function movedRequest(resource: unknown, ports: Ports): { resource: unknown; asked?: number; port?: number } {
  const text = resource instanceof Request ? resource.url : String(resource);
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const asked = Number(url?.port);
  const port = url && asked && isLoopback(url.hostname) ? ports.toDial(asked) : asked;
  if (!url || port === asked) return { resource };
  url.port = String(port);
  return { resource: resource instanceof Request ? new Request(url.href, resource) : url.href, asked, port };
}

/** Bun and Deno have servers and clients of their own, which do not go through `node:net`. */
export function redirectRuntime(runtime: object, ports: Ports): void {
  const { BUN_PORT, PORT, NODE_PORT } = process.env;
  const usualPort = 'Bun' in globalThis ? Number(BUN_PORT ?? PORT ?? NODE_PORT ?? 3000) : 8000;
  const moving =
    (move: (port: number, options: Options) => number, fallback = 0) =>
    (args: unknown[]): unknown[] => {
      // `Deno.serve(handler)` has no options.
      const [first, ...rest] = typeof args[0] === 'function' ? [{}, ...args] : args;
      const options = first as Options | undefined;
      const asked = Number(options?.port ?? fallback);
      if (!options || !asked || options.unix || options.path) return args;
      const port = move(asked, options);
      return port === asked ? args : [withPort(options, port), ...rest];
    };
  wrap(
    runtime,
    'serve',
    moving((port) => ports.toListenOn(port), usualPort),
  );
  wrap(
    runtime,
    'listen',
    moving((port) => ports.toListenOn(port)),
  );
  wrap(
    runtime,
    'connect',
    moving((port, { hostname = 'localhost' }) => (isLoopback(hostname) ? ports.toDial(port) : port)),
  );
  wrap(globalThis, 'WebSocket', ([url, ...rest]) => [movedRequest(url, ports).resource, ...rest]);

  globalThis.fetch = new Proxy(fetch, {
    async apply(target, self, [given, ...rest]) {
      const { resource, asked, port } = movedRequest(given, ports);
      try {
        return await Reflect.apply(target, self, [resource, ...rest]);
      } catch (error) {
        const { code, message, cause } = error as NodeJS.ErrnoException;
        if (asked && port && /refused/i.test(`${code} ${message} ${cause}`))
          explainRefusal(asked, port, ports);
        throw error;
      }
    },
  });
}
