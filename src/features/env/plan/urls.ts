import { isLocalHost, LOCAL_HOST } from '../../../shared/local-host.ts';
import { ENGINES } from '../../databases/engines.ts';
import type { Span } from './spans.ts';

/** Stands in for what is not allocated: nothing listens there, so a client fails rather than reach the main checkout. */
export const DEAD_PORT = 1;

/** A URL within a value. Node's own parser refuses socket and multi-host forms, and gives no positions. */
export interface Url {
  scheme: string;
  userInfo: string | undefined;
  /** One or more `host[:port]`, parted by commas. */
  hosts: string;
  hostsEnd: number;
  path: string;
  query: string | undefined;
  end: number;
}

const SCHEME = /(?<![\w+.:-])([a-z][\w+.:-]{0,40}):\/\//gi;
const HOSTS = /^(?:(?:[\w.%-]*|\[[\da-f:]+\])(?::\d*)?(?:,|$))*$/i;

export function findUrls(value: string): Url[] {
  const starts = [...value.matchAll(SCHEME)];
  return starts.map(({ 0: prefix, 1: scheme = '', index }, position) => {
    const start = index + prefix.length;
    const upToNext = value.slice(start, starts[position + 1]?.index);
    const afterUser = upToNext.search(/@[^@]*$/) + 1;
    const stop = upToNext.slice(afterUser).search(/[\s"']|[,;]$/);
    const text = stop === -1 ? upToNext : upToNext.slice(0, afterUser + stop);
    const authority = text.split(/[/?#\s"']/, 1)[0] ?? '';
    // People paste passwords unencoded; when what precedes the first `/` is no host, the last `@` ends them.
    const hasLaterAt =
      !/^(?:http|ws)/i.test(scheme) && text.split('?', 1)[0]?.includes('@', authority.length);
    const isSound = !hasLaterAt && HOSTS.test(authority.slice(authority.lastIndexOf('@') + 1));
    const hostsStart = (isSound ? authority : text).lastIndexOf('@') + 1;
    const [, hosts = '', path = '', query] =
      text.slice(hostsStart).match(/^([^/?#\s"']*)([^?#\s"']*)(?:\?([^#\s]*))?/) ?? [];
    const hostsEnd = start + hostsStart + hosts.length;
    const end = hostsEnd + path.length + (query === undefined ? 0 : query.length + 1);
    return {
      scheme: scheme.toLowerCase(),
      userInfo: hostsStart ? text.slice(0, hostsStart - 1) : undefined,
      hosts,
      hostsEnd,
      path,
      query,
      end,
    };
  });
}

const IMPLICIT_PORTS: [RegExp, number][] = [
  [/^(?:http|ws)$/, 80],
  [/^(?:https|wss)$/, 443],
  [/^amqp$/, 5672],
  [/^smtp$/, 25],
  [/^nats$/, 4222],
  [/^memcached?$/, 11211],
];

export const implicitPort = (scheme: string): number | undefined =>
  Object.values(ENGINES).find(({ schemes }) => schemes?.test(scheme))?.port ??
  IMPLICIT_PORTS.find(([pattern]) => pattern.test(scheme))?.[1];

/** A port on this machine that a value names. */
export interface LocalEndpoint {
  port: number;
  moveTo(port: number): Span;
}

const EXPLICIT = new RegExp(String.raw`(?<![\w.-])(?:${LOCAL_HOST})(?::|[ ;]port=)(\d{1,5})(?![\w@])`, 'gi');

export function findLocalEndpoints(value: string): LocalEndpoint[] {
  const explicit = [...value.matchAll(EXPLICIT)].map(({ 0: whole, 1: digits = '', index }): LocalEndpoint => {
    const end = index + whole.length;
    return {
      port: Number(digits),
      moveTo: (port) => ({ start: end - digits.length, end, text: String(port) }),
    };
  });
  const implicit = findUrls(value).flatMap(({ scheme, hosts, hostsEnd }): LocalEndpoint[] => {
    const original = isLocalHost(hosts) ? implicitPort(scheme) : undefined;
    return original
      ? [{ port: original, moveTo: (port) => ({ start: hostsEnd, end: hostsEnd, text: `:${port}` }) }]
      : [];
  });
  return [...explicit, ...implicit];
}
