import { isLocalHost } from '../../shared/local-host.ts';
import type { EngineName } from './engines.ts';

export type { EngineName };

/** One database and the way to reach it, with every part decoded. */
export interface DatabaseAddress {
  engine: EngineName;
  /** A name or an address without brackets. Empty for SQLite, and for the client's default socket. */
  host: string;
  port: number;
  /** The socket file or, for PostgreSQL, its directory. */
  socket?: string;
  user?: string;
  password?: string;
  /** SQLite: the file's absolute path. Redis: the logical database's number. */
  name: string;
  /** The URL's query parameters, the app's own (such as Prisma's `schema`) among them. */
  options: Record<string, string>;
}

export const isOnThisMachine = ({ host, socket }: DatabaseAddress): boolean =>
  socket !== undefined || host === '' || isLocalHost(host);
