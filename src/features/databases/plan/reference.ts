import { isOnThisMachine } from '../../../shared/local-host.ts';
import type { Span } from '../../env/plan/spans.ts';
import type { DatabaseAddress, EngineName } from '../address.ts';
import { ENGINES } from '../drivers/engines.ts';

/** A place in a value that names a database. */
export interface DatabaseReference {
  address: DatabaseAddress;
  /** Points the value at another database of the same server. */
  rename(name: string): Span[];
  /** Points the value at nothing, while its private name is not known. */
  disconnect?(): Span[];
  /** Set for a family of variables (`DB_NAME`, `DB_HOST`, ...) that gives no host. */
  assumedHost?: boolean;
  /** Set for a family in which no variable gives the port. */
  hasFixedPort?: boolean;
  /** Set for a URL with no database in it, which then stands for the client's default. */
  assumedName?: boolean;
}

export const DEFAULT_PORTS = Object.fromEntries(
  Object.entries(ENGINES).map(([name, { port }]) => [name, port]),
) as Record<EngineName, number>;
export { engineNamed, engineOnPort } from '../drivers/engines.ts';

/** Equal for addresses of one server: `localhost`, `127.0.0.1` and PostgreSQL's socket go by the port. */
export function serverKey(address: DatabaseAddress): string {
  const { engine, host, port, socket } = address;
  if (socket !== undefined && engine !== 'postgres') return `${engine}:${socket}`;
  return `${engine}:${isOnThisMachine(address) ? '' : host}:${port}`;
}

export const databaseKey = (address: DatabaseAddress): string => `${serverKey(address)}/${address.name}`;
