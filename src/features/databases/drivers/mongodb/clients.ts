import type { MongoClient } from 'mongodb';
import type { ServerClient, ServerClients } from '../driver.ts';
import { clientAddress } from '../transport.ts';

/** A connection has no database of its own. Each operation names one, so only those that run just now can be told. */
export async function listClients(client: MongoClient): Promise<ServerClients> {
  const operations = (allUsers: boolean) =>
    client
      .db('admin')
      .aggregate([{ $currentOp: { allUsers } }])
      .toArray();
  const running = await operations(true).catch(() => operations(false));
  const clients = running.flatMap((operation): ServerClient[] => {
    const [database = ''] = String(operation.ns ?? '').split('.');
    const from = clientAddress(operation.client ?? '');
    return from && !['', 'admin', 'config', 'local'].includes(database) ? [{ from, database }] : [];
  });
  // This one stands for the idle connections.
  return { clients: [...clients, {}] };
}
