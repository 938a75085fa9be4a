import type { DatabaseAddress } from '../address.ts';
import { isOnThisMachine } from '../address.ts';

export const hostAndPort = ({ host, port }: DatabaseAddress): string =>
  `${host.includes(':') ? `[${host}]` : host || 'localhost'}:${port}`;

/** The TLS that the URL asks for, in any driver's spelling; `undefined` for none. */
export function tlsOf(source: DatabaseAddress): { rejectUnauthorized: boolean } | undefined {
  const { options } = source;
  const asked =
    options.sslmode ?? options['ssl-mode'] ?? options.sslaccept ?? options.tls ?? options.ssl ?? '';
  if (/^(require|no-verify|accept_invalid)/i.test(asked)) return { rejectUnauthorized: false };
  // A local connection cannot be intercepted, and a local server's certificate is usually self-signed.
  return /^(verify|strict|true|1|\{)/i.test(asked)
    ? { rejectUnauthorized: !isOnThisMachine(source) }
    : undefined;
}

/** A client's `HOST:PORT`, as servers print it. */
export function clientAddress(text: string): { host: string; port: number } | undefined {
  const [, host, port] = text.match(/^\[?(.+?)\]?:([1-9]\d*)$/) ?? [];
  return host ? { host: host.replace(/^::ffff:/, ''), port: Number(port) } : undefined;
}
