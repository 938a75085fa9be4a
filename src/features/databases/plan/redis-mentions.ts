import { isLocalHost } from '../../../shared/local-host.ts';
import { wholeSpan } from '../../env/plan/spans.ts';
import { DEAD_PORT, findLocalEndpoints } from '../../env/plan/urls.ts';
import type { Setting } from '../../env/plan/view.ts';
import { portUseOf } from '../../ports/plan/port-use.ts';
import { ENGINES } from '../engines.ts';
import type { DatabaseReference } from './reference.ts';

const REDIS_WORD = /(?:^|_)(?:REDIS|VALKEY|KEYDB)(?:_|$)/;
/** Variables about Redis whose port is not the one that the app dials. */
const OTHER_PORT = /FORWARD|SENTINEL|CLUSTER|COMMANDER|INSIGHT|EXPORTER|(?:^|_)G?UI_/;

/** The name of a variable beside this one: `REDIS_PASSWORD` for `REDIS_URL`. */
export const besides = (name: string, part: string): string =>
  name.replace(/(?<=^|_)(?:PORT|HOST|UR[LI]|ADDR(?:ESS)?|DSN)(?=_[A-Z]+$|$)|$/, (found) =>
    found ? part : `_${part}`,
  );

export function valueBeside({ name, view }: Setting, ...parts: string[]): string | undefined {
  return parts
    .map((part) => view.value(besides(name, part)) ?? view.inherited[besides(name, part)])
    .find((value) => value && value !== 'null');
}

/**
 * A Redis server that a setting names by its port alone, as `REDIS_PORT=6379` and `QUEUE_ADDR=localhost:6379` do.
 * `ports` are those on which other settings have shown a Redis.
 */
export function redisByPort(setting: Setting, ports: Set<number>): DatabaseReference[] {
  const { name, value } = setting;
  if (OTHER_PORT.test(name) || value.includes('://')) return [];
  const isRedis = (port: number): boolean =>
    REDIS_WORD.test(name) || port === ENGINES.redis.port || ports.has(port);
  const referenceTo = (port: number, relocate: NonNullable<DatabaseReference['relocate']>) => ({
    address: {
      engine: 'redis' as const,
      host:
        value.match(/[\w.]+\.internal/)?.[0] ??
        valueBeside(setting, 'HOST')?.match(/[\w.]+\.internal/)?.[0] ??
        'localhost',
      port,
      user: valueBeside(setting, 'USERNAME', 'USER'),
      // StackExchange.Redis has it in the same value: `localhost:6379,password=…`.
      password: value.match(/,password=([^,]+)/i)?.[1] ?? valueBeside(setting, 'PASSWORD', 'PASS'),
      name: valueBeside(setting, 'DB', 'DATABASE') ?? '0',
      options: {},
    },
    rename: () => [],
    relocate,
    disconnect: () => relocate(DEAD_PORT),
  });
  if (!/^\d+$/.test(value)) {
    const endpoints = findLocalEndpoints(value).filter(({ port }) => isRedis(port));
    return endpoints.map(({ port, moveTo }) => referenceTo(port, (own) => [moveTo(own)]));
  }
  const port = portUseOf(setting)?.port;
  // A client that is given a socket ignores the port.
  const host = valueBeside(setting, 'HOST')?.replace(/^\w+:\/\//, '') ?? 'localhost';
  return port && isRedis(port) && isLocalHost(host)
    ? [referenceTo(port, (own) => [wholeSpan(value, String(own))])]
    : [];
}
