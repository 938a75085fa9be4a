import type { Login, ServerClient, ServerClients } from '../driver.ts';
import { clientAddress } from '../transport.ts';
import { connect } from './connection.ts';

const THREADS = `select id as id, host as host, db as db from information_schema.processlist
  where command <> 'Daemon' and user <> 'system user'`;
/** Client libraries state their pid. MySQL keeps it; MariaDB does only with `performance_schema` on. */
const PIDS = `select processlist_id as id, attr_value as pid from performance_schema.session_connect_attrs
  where attr_name = '_pid'`;

export async function listClients(login: Login): Promise<ServerClients> {
  const { rows } = await connect(login);
  const [server] = await rows('select connection_id() as id, @@socket as socket, @@port as port');
  const threads = await rows(THREADS);
  const [connected] = await rows("show global status like 'Threads_connected'");
  const pids = new Map((await rows(PIDS).catch(() => [])).map(({ id, pid }) => [Number(id), Number(pid)]));
  const clients = threads.map(
    ({ id, host = '', db }): ServerClient => ({
      from: clientAddress(host) ?? 'socket',
      database: db ?? null,
      clientPid: pids.get(Number(id)),
      isAsking: Number(id) === Number(server?.id),
    }),
  );
  // Without the PROCESS privilege, other users' threads are not listed.
  const hidden = Array.from({ length: Number(connected?.Value) - threads.length }, () => ({}));
  return { clients: [...clients, ...hidden], socket: server?.socket, port: Number(server?.port) };
}
