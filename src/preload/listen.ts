import type { AddressInfo, Server } from 'node:net';
import type { Ports } from './ports.ts';
import { callStack, isTest } from './program.ts';
import { say } from './say.ts';
import { fixViteClient } from './vite-client.ts';

type Listen = (this: Server, ...args: unknown[]) => Server;

/** A probe has closed its server by then. */
const PROBE_MS = 1000;

const doesNothing = (listener: unknown): boolean =>
  /^[^{]*\{\s*\}$/.test(String(listener).replace(/\/\/.*/g, ''));

/** A server that would answer nobody is only there to find out whether a port is free. */
function hasHandlers(server: Server, isPlain: boolean): boolean {
  const events = isPlain ? ['connection'] : 'requestTimeout' in server ? ['request', 'upgrade'] : undefined;
  return !events || events.some((event) => !server.listeners(event).every(doesNothing));
}

/** A test that asks for a port may assert that it got it. Its own dials to that number are moved too. */
function reportAsked(server: Server, port: number): void {
  const { address } = server;
  server.address = () => {
    const real = address.call(server);
    return real && { ...(real as AddressInfo), port };
  };
  server.once('close', () => Reflect.deleteProperty(server, 'address'));
}

/** Runs `start` on the next tick, or as soon as the server is asked for its address or closed. */
function afterThisTick(server: Server, start: (isClosing: boolean) => void): void {
  const names = ['address', 'close'] as const;
  const own = names.map((name) => Object.getOwnPropertyDescriptor(server, name));
  let hasStarted = false;
  const startOnce = (isClosing = false): void => {
    if (hasStarted) return;
    hasStarted = true;
    for (const [index, name] of names.entries()) {
      const earlier = own[index];
      if (earlier) Object.defineProperty(server, name, earlier);
      else Reflect.deleteProperty(server, name);
    }
    start(isClosing);
  };
  for (const name of names) {
    const value = (...args: unknown[]): unknown => {
      startOnce(name === 'close');
      return Reflect.apply(server[name], server, args);
    };
    Object.defineProperty(server, name, { value, configurable: true, writable: true });
  }
  process.nextTick(startOnce);
}

/** Moves the ports of the servers of one class. `plain` is `net.Server`, which speaks no protocol. */
export function redirectListens(prototype: Server, plain: Server, ports: Ports): void {
  const listen = prototype.listen as Listen;

  const redirected: Listen = function (...args) {
    const [first, ...rest] = args;
    const options = typeof first === 'object' && first !== null ? (first as { port?: unknown }) : undefined;
    const text = String((options ? options.port : first) ?? '');
    if (!/^\d+$/.test(text) || Number(text) > 65535) return listen.apply(this, args);
    const asked = Number(text);
    const isPlain = Object.getPrototypeOf(this) === plain;

    const start = (isProbe: boolean): Server => {
      let port: number;
      try {
        port = ports.toListenOn(asked, isProbe);
      } catch (error) {
        process.nextTick(() => this.emit('error', error));
        return this;
      }
      if (!isPlain && ports.table()) fixViteClient(this, ports);
      if (port !== asked) {
        if (isTest()) reportAsked(this, asked);
        return listen.call(this, options ? { ...options, port } : port, ...rest);
      }
      const keep = (): void => {
        const real = (this.address() as AddressInfo | null)?.port;
        if (real && (real === asked || asked === 0) && ports.table()) ports.keep(real, isProbe);
      };
      // First, because a probe's own listener closes the server.
      this.prependOnceListener('listening', keep);
      return listen.apply(this, args);
    };

    if (hasHandlers(this, isPlain)) return start(false);
    if (!ports.isUnknown(asked)) return start(true);
    // Vite probes the port that it is about to take, and would drift to the next one.
    if (callStack().includes('/vite/dist/')) return start(false);
    // Handlers may still be added in this tick. A probe is after the error, so it has a listener for that.
    afterThisTick(this, (isClosing) => {
      const isProbe = isClosing || (!hasHandlers(this, isPlain) && this.listenerCount('error') > 0);
      start(isProbe);
      const check = (): void => {
        if (this.listening && hasHandlers(this, isPlain))
          say(`port ${asked} was not moved, since its server had no handler when it began to listen.`);
      };
      if (isProbe) setTimeout(check, PROBE_MS).unref();
    });
    return this;
  };
  prototype.listen = redirected as Server['listen'];
}
