export type EngineName = 'postgres' | 'mysql' | 'sqlite' | 'redis' | 'mongodb';

/** One database and the way to reach it, with every part decoded. */
export interface DatabaseAddress {
  engine: EngineName;
  /** A name or an address without brackets. Empty for SQLite, and for the client's default socket. */
  host: string;
  port: number;
  /** PostgreSQL: the socket's directory. MySQL, Redis and MongoDB: the socket file. */
  socket?: string;
  user?: string;
  password?: string;
  /** SQLite: the file's absolute path. Redis: the logical database's number. */
  name: string;
  /** The URL's query parameters, the app's own (such as Prisma's `schema`) among them. */
  options: Record<string, string>;
}

export type DatabaseMode = 'clone' | 'empty' | 'shared';
