import type { Client } from 'pg';
import { AGAIN, WtEnvError } from '../../../../shared/errors.ts';
import { isLocalHost } from '../../../../shared/local-host.ts';
import { findTunnels } from '../../../../system/tunnels.ts';
import { isOnThisMachine } from '../../address.ts';
import type { Copy, Session } from '../driver.ts';
import { serverName } from '../failures.ts';
import { connect, connectForMaintenance, NOT_IN_POOLER } from './connection.ts';

const IDENTITY = `select current_database() as name, host(inet_server_addr()) as host,
  current_setting('port')::int as port, extract(epoch from pg_postmaster_start_time())::text as started`;

/** A pooler makes up the process id that it gives a client. So do hosted servers' proxies, which are not poolers. */
export async function isPooled({ source }: Pick<Copy, 'source'>, client: Client): Promise<boolean> {
  if (!isOnThisMachine(source)) return !Reflect.get(client, 'connectionParameters').options;
  const [{ pid }] = (await client.query('select pg_backend_pid() as pid')).rows;
  return pid !== Reflect.get(client, 'processID');
}

/** The server behind a local pooler, if it is on this machine too and takes the same login. */
async function reachServer(copy: Copy, pooled: Client): Promise<[Copy, Client] | undefined> {
  if (!isOnThisMachine(copy.source)) return undefined;
  // The source's name may be the pooler's alias for another.
  const atSource = await connect(copy, copy.source.name, { plain: true }).catch(() => undefined);
  const [{ name, host, port, started }] = (await (atSource ?? pooled).query(IDENTITY)).rows;
  await atSource?.end();
  if ((host && !isLocalHost(host)) || (await findTunnels()).has(port)) return undefined;
  const place = { host: host ?? 'localhost', port, socket: undefined, options: {} };
  const direct = { ...copy, source: { ...copy.source, ...place, ...(atSource && { name }) } };
  const client = await connectForMaintenance(direct).catch(() => undefined);
  return client && (await client.query(IDENTITY)).rows[0].started === started ? [direct, client] : undefined;
}

const leadsToCopy = (copy: Copy): Promise<boolean> =>
  connect(copy, copy.name, { plain: true }).then(
    () => true,
    (error) => !NOT_IN_POOLER.test(error.message),
  );

/**
 * No copy goes through a pooler: pg_dump's settings, such as an empty `search_path`, would stay in the
 * connections that the main checkout's app gets next.
 */
export async function openBehindPooler(
  copy: Copy,
  pooled: Client,
  open: (copy: Copy, client: Client) => Session,
): Promise<Session> {
  const refusal = (why: string, fix: string): WtEnvError =>
    new WtEnvError(`${serverName(copy.source)} is a connection pooler, such as PgBouncer, ${why}.`, {
      hint: `${fix}, or set this database to \`shared\` in worktree.env.yaml, ${AGAIN}`,
    });
  const direct = await reachServer(copy, pooled);
  const session = direct ? open(...direct) : open(copy, pooled);
  const fill = session.fill.bind(session);
  session.fill = async (content, state) => {
    if (!direct)
      throw refusal(
        'and wt-env cannot log in to the server behind it',
        "Put the server's own port in the env files",
      );
    await fill(content, state);
    if (state === 'whole' || (await leadsToCopy(copy))) return;
    await session.drop('whole');
    const { host, port } = direct[0].source;
    throw refusal(
      `and has no entry for ${copy.name}`,
      `Add \`* = host=${host} port=${port}\` to [databases] in pgbouncer.ini and reload it, or put port ${port} in the env files`,
    );
  };
  return session;
}
