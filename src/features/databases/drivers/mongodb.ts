import { setTimeout as sleep } from 'node:timers/promises';
import { MongoClient, type MongoClientOptions } from 'mongodb';
import { AGAIN } from '../../../shared/errors.ts';
import type { DatabaseAddress } from '../address.ts';
import {
  type Copy,
  type Driver,
  type Login,
  markOf,
  partialMarkOf,
  SILENCE_MS,
  stateByMarks,
  whenOver,
} from './driver.ts';
import { type InPlaceServer, inPlaceSession, prefixedStagingName } from './in-place.ts';
import { listClients } from './mongodb/clients.ts';
import { copyContents } from './mongodb/copy-contents.ts';
import { MB, withRoom } from './space.ts';
import { hostAndPort, tlsOf } from './transport.ts';

/** The server allots its journal a file at a time. */
const JOURNAL_FILE = 105 * MB;

const UNAUTHORIZED = 13;
const AUTHENTICATION_FAILED = 18;

function newClient(source: DatabaseAddress): MongoClient {
  const { socket, user, password, name, options } = source;
  const tls = tlsOf(source);
  const login: MongoClientOptions = user
    ? { auth: { username: user, password }, authSource: options.authSource ?? name }
    : {};
  return new MongoClient(`mongodb://${socket ? encodeURIComponent(socket) : hostAndPort(source)}`, {
    ...login,
    // The other members that a replica set names may be on other machines.
    directConnection: true,
    ...(tls && { tls: true, tlsInsecure: !tls.rejectUnauthorized }),
    // Closing the client does not end a handshake in progress. Only this limit does.
    connectTimeoutMS: SILENCE_MS + 500,
    retryReads: false,
    retryWrites: false,
  });
}

/** The mark is an empty collection: it is made with the database, and outlives a test suite's `deleteMany`. */
function serverOf(copy: Copy, client: MongoClient): InPlaceServer {
  const staging = prefixedStagingName(copy);
  const admin = client.db('admin');
  const markPartial = () => client.db(copy.name).createCollection(partialMarkOf(copy));

  async function collections(database: string): Promise<string[]> {
    const listed = await client.db(database).listCollections({}, { nameOnly: true }).toArray();
    return listed.map(({ name }) => name);
  }

  async function dropDatabase(database: string): Promise<void> {
    const db = client.db(database);
    // The server drops collections in any order, and what is left without the partial mark would look whole.
    for (const name of database === copy.name ? await collections(database) : [])
      if (name !== partialMarkOf(copy) && !name.startsWith('system.')) await db.dropCollection(name);
    await db.dropDatabase();
  }

  return {
    dropDatabase,
    // A database exists from its first collection on.
    create: async () => {},
    begin: markPartial,
    markPartial,
    markWhole: () => client.db(copy.name).renameCollection(partialMarkOf(copy), markOf(copy)),
    sourceExists: async () => (await collections(copy.source.name)).length > 0,
    adoption: () => `db.getSiblingDB(${JSON.stringify(copy.name)}).createCollection("${markOf(copy)}")`,
    copyContents: (from, to) => copyContents(copy, client.db(from), client.db(to), staging),
    async state() {
      const names = await collections(copy.name);
      return names.length === 0 ? 'absent' : stateByMarks(copy, names);
    },
    async databases() {
      const { databases } = await admin.admin().listDatabases({ nameOnly: true });
      return databases.map(({ name }) => name);
    },
    async clearLeftovers() {
      // The server finishes a killed client's merge, which would bring a dropped database back.
      for (; ; await sleep(10)) {
        const { inprog } = await admin.command({ currentOp: 1, $ownOps: true, 'command.comment': staging });
        if (inprog.length === 0) break;
        for (const { opid } of inprog) await admin.command({ killOp: 1, op: opid });
      }
      await dropDatabase(staging);
    },
    async withRoomFor(times, work) {
      const source = client.db(copy.source.name);
      const { dataSize = 0, indexSize = 0, totalSize = 0 } = await source.stats();
      // The size on disk counts twice, for the journal. It lags by a minute, which the uncompressed size does not.
      const needed = Math.max(2 * totalSize, dataSize + indexSize) * times + JOURNAL_FILE;
      const measure = async (): Promise<number | undefined> => {
        const { fsTotalSize, fsUsedSize } = await source.stats();
        return fsTotalSize > 0 ? fsTotalSize - fsUsedSize : undefined;
      };
      return withRoom(copy, needed, measure, work);
    },
  };
}

async function connect(copy: Login): Promise<MongoClient> {
  const client = newClient(copy.source);
  whenOver(copy, () => client.close().catch(() => {}));
  // The driver would keep trying a stopped server until its time limit.
  const refused = new Promise((_, reject) =>
    client.on('serverHeartbeatFailed', ({ failure }) => reject(failure)),
  );
  await Promise.race([client.connect().then(() => client.db('admin').command({ ping: 1 })), refused]);
  return client;
}

export const mongodb: Driver = {
  open: async (copy) => inPlaceSession(copy, serverOf(copy, await connect(copy))),
  clients: async (login) => listClients(await connect(login)),
  classify(error) {
    const { code } = error as { code?: number };
    if (code === AUTHENTICATION_FAILED) return 'login';
    return code === UNAUTHORIZED ? 'privilege' : undefined;
  },
  privilegeHint: () => `Use a user with the roles readWriteAnyDatabase and dbAdminAnyDatabase, ${AGAIN}`,
};
