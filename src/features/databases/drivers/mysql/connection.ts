import { existsSync } from 'node:fs';
import { Socket } from 'node:net';
import { userInfo } from 'node:os';
import type { Readable } from 'node:stream';
import { createConnection } from 'mysql2';
import type { DatabaseAddress } from '../../address.ts';
import { isOnThisMachine } from '../../address.ts';
import { type Copy, LOCK_WAIT_SECONDS, whenOver } from '../driver.ts';
import { tlsOf } from '../transport.ts';

export type Row = Record<string, string>;

export interface Connection {
  /** Values are bound by the server, because what escapes a quote depends on `sql_mode`. */
  rows(sql: string, ...values: string[]): Promise<Row[]>;
  /** Each row as the bytes that the server sent. */
  stream(sql: string): Readable;
  close(): void;
}

const DEFAULT_SOCKETS = ['/run/mysqld/mysqld.sock', '/var/lib/mysql/mysql.sock', '/tmp/mysql.sock'];

/** Lets every stored value be stored again: a zero id, a zero date. */
export const COPY_MODE = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES';

export const identifier = (...parts: string[]): string =>
  parts.map((part) => `\`${part.replaceAll('`', '``')}\``).join('.');

export const userOf = ({ user }: DatabaseAddress): string => user || userInfo().username;

export const errorNumber = (error: unknown): number => (error as { errno?: number }).errno ?? 0;

export async function connect(copy: Pick<Copy, 'source' | 'signal'>): Promise<Connection> {
  const { host, port, socket, password } = copy.source;
  const path = socket ?? (host ? undefined : DEFAULT_SOCKETS.find(existsSync));
  const stream = new Socket().setNoDelay();
  whenOver(copy, () => stream.destroy());
  const driver = createConnection({
    stream: stream.connect(path ? { path } : { host: host || 'localhost', port }),
    user: userOf(copy.source),
    password,
    ssl: tlsOf(copy.source),
    allowPublicKeyRetrieval: isOnThisMachine(copy.source),
    charset: 'utf8mb4',
    connectTimeout: 0,
    flags: ['-IGNORE_SPACE', '-LOCAL_FILES'],
  });
  const streams = new Set<Readable>();
  // A statement's callback hears of a lost connection, but a stream does not.
  driver.on('error', (error) => {
    for (const rows of streams) rows.destroy(error);
  });
  const client = driver.promise();
  await client.query(
    `set sql_mode = '${COPY_MODE}', time_zone = '+00:00', foreign_key_checks = 0, sql_quote_show_create = 1,
      autocommit = 1, lock_wait_timeout = ${LOCK_WAIT_SECONDS}, net_write_timeout = 3600, wait_timeout = 86400`,
  );
  return {
    rows: async (sql, ...values) =>
      (await (values.length > 0 ? client.execute(sql, values) : client.query(sql)))[0] as Row[],
    stream(sql) {
      const rows = driver.query({ sql, rowsAsArray: true, typeCast: false }).stream({ highWaterMark: 2 });
      streams.add(rows);
      return rows.on('close', () => streams.delete(rows));
    },
    close: () => driver.end(() => {}),
  };
}
