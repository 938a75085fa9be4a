import { hostname } from 'node:os';
import type { Copy } from '../driver.ts';
import { freeOnServer, MB, withRoom } from '../space.ts';
import type { Connection } from './connection.ts';

const SPARE = 16 * MB;

const SERVER = `select @@datadir as directory, @@hostname as host, @@log_bin as logs, @@version as version,
  (select sum(data_length + index_length) from information_schema.tables where table_schema = ?) as bytes`;

/** The statistics of a table lag behind a load, by up to a day. Its file does not, but reading that takes PROCESS. */
async function fileBytes(server: Connection, version: string, database: string): Promise<number> {
  const table = /mariadb/i.test(version) ? 'innodb_sys_tablespaces' : 'innodb_tablespaces';
  const query = `select sum(file_size) as bytes from information_schema.${table} where substring_index(name, '/', 1) in (?, ?)`;
  // As in the names of the server's files.
  const encoded = database.replace(
    /\W/g,
    (letter) => `@${letter.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
  const [files] = await server.rows(query, database, encoded).catch(() => []);
  return Number(files?.bytes ?? 0);
}

/** Runs `work`, which writes the source's rows `times` times, if the server's disk has room for that. */
export async function withRoomFor(
  times: number,
  copy: Copy,
  server: Connection,
  work: () => Promise<void>,
): Promise<void> {
  const { name } = copy.source;
  const [{ directory, host, logs, version = '', bytes } = {}] = await server.rows(SERVER, name);
  const size = Math.max(Number(bytes), await fileBytes(server, version, name));
  // A binary log holds each row once more.
  const needed = size * times * (Number(logs) ? 2 : 1) + SPARE;
  // A Mac changes the domain of its name with the network.
  const isNative = host?.split('.')[0] === hostname().split('.')[0];
  return withRoom(copy, needed, () => freeOnServer(copy, { directory, isNative }, needed), work);
}
