import { isOnThisMachine } from '../../../shared/local-host.ts';
import type { Span } from '../../env/plan/spans.ts';
import type { DatabaseAddress, EngineName } from '../address.ts';

/** A place in a value that names a database. */
export interface DatabaseReference {
  address: DatabaseAddress;
  /** Points the value at another database of the same server. */
  rename(name: string): Span[];
  /** Points the value at nothing, while its private name is not known. */
  disconnect?(): Span[];
  /** Set for a family of variables that gives no host. */
  assumedHost?: boolean;
  /** Set for a family in which no variable gives the port. */
  hasFixedPort?: boolean;
  /** Set for a URL with no database in it, which then stands for the client's default. */
  assumedName?: boolean;
}

export const DEFAULT_PORTS: Record<EngineName, number> = {
  postgres: 5432,
  mysql: 3306,
  redis: 6379,
  mongodb: 27017,
  sqlite: 0,
};

const ENGINE_WORDS: [RegExp, EngineName][] = [
  [/postgres|postgis|pgsql|psql|pgvector|timescale|^pg$/i, 'postgres'],
  [/mysql|maria|trilogy|percona/i, 'mysql'],
  [/sqlite/i, 'sqlite'],
  [/redis|valkey/i, 'redis'],
  [/mongo/i, 'mongodb'],
];

/** The engine that a scheme, a driver's name or an image's name speaks of. */
export const engineNamed = (word: string): EngineName | undefined =>
  ENGINE_WORDS.find(([pattern]) => pattern.test(word))?.[1];

export const engineOnPort = (port: string | undefined): EngineName | undefined =>
  Object.entries(DEFAULT_PORTS).find(([, standard]) => String(standard) === port)?.[0] as
    | EngineName
    | undefined;

/** Equal for addresses of one server: `localhost`, `127.0.0.1` and PostgreSQL's socket go by the port. */
export function serverKey(address: DatabaseAddress): string {
  const { engine, host, port, socket } = address;
  if (socket !== undefined && engine !== 'postgres') return `${engine}:${socket}`;
  return `${engine}:${isOnThisMachine(address) ? '' : host}:${port}`;
}

export const databaseKey = (address: DatabaseAddress): string => `${serverKey(address)}/${address.name}`;
