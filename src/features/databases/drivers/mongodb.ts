import { setTimeout as sleep } from 'node:timers/promises';
import { MongoClient, type MongoClientOptions } from 'mongodb';
import { AGAIN } from '../../../shared/errors.ts';
import type { DatabaseAddress } from '../address.ts';
import {
  type Copy,
  type CopyState,
  type Driver,
  markOf,
  partialMarkOf,
  SILENCE_MS,
  stateByMarks,
  whenOver,
} from './driver.ts';
import { type InPlaceServer, inPlaceSession, prefixedStagingName } from './in-place.ts';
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
class MongoServer implements InPlaceServer {
  private readonly staging: string;

  constructor(
    private readonly copy: Copy,
    private readonly client: MongoClient,
  ) {
    this.staging = prefixedStagingName(copy);
  }

  async state(): Promise<CopyState> {
    const collections = await this.collections(this.copy.name);
    return collections.length === 0 ? 'absent' : stateByMarks(this.copy, collections);
  }

  async clearLeftovers(): Promise<void> {
    // The server finishes a killed client's merge, which would bring a dropped database back.
    const admin = this.client.db('admin');
    for (; ; await sleep(10)) {
      const { inprog } = await admin.command({
        currentOp: 1,
        $ownOps: true,
        'command.comment': this.staging,
      });
      if (inprog.length === 0) break;
      for (const { opid } of inprog) await admin.command({ killOp: 1, op: opid });
    }
    await this.dropDatabase(this.staging);
  }

  async sourceExists(): Promise<boolean> {
    return (await this.collections(this.copy.source.name)).length > 0;
  }

  async databases(): Promise<string[]> {
    const { databases } = await this.client.db().admin().listDatabases({ nameOnly: true });
    return databases.map(({ name }) => name);
  }

  adoption(): string {
    return `db.getSiblingDB(${JSON.stringify(this.copy.name)}).createCollection("${markOf(this.copy)}")`;
  }

  /** A database exists from its first collection on. */
  async create(): Promise<void> {}

  copyContents(from: string, to: string): Promise<void> {
    return copyContents(this.copy, this.client.db(from), this.client.db(to), this.staging);
  }

  async withRoomFor(times: number, work: () => Promise<void>): Promise<void> {
    const source = this.client.db(this.copy.source.name);
    const { dataSize = 0, indexSize = 0, totalSize = 0 } = await source.stats();
    // The size on disk counts twice, for the journal. It lags by a minute, which the uncompressed size does not.
    const needed = Math.max(2 * totalSize, dataSize + indexSize) * times + JOURNAL_FILE;
    const measure = async (): Promise<number | undefined> => {
      const { fsTotalSize, fsUsedSize } = await source.stats();
      return fsTotalSize > 0 ? fsTotalSize - fsUsedSize : undefined;
    };
    return withRoom(this.copy, needed, measure, work);
  }

  async dropDatabase(database: string): Promise<void> {
    const db = this.client.db(database);
    // The server drops collections in any order, and what is left without the partial mark would pass for whole.
    for (const name of database === this.copy.name ? await this.collections(database) : [])
      if (name !== partialMarkOf(this.copy) && !name.startsWith('system.')) await db.dropCollection(name);
    await db.dropDatabase();
  }

  async begin(): Promise<void> {
    await this.client.db(this.copy.name).createCollection(partialMarkOf(this.copy));
  }

  async markWhole(): Promise<void> {
    await this.client.db(this.copy.name).renameCollection(partialMarkOf(this.copy), markOf(this.copy));
  }

  markPartial(): Promise<void> {
    return this.begin();
  }

  private async collections(database: string): Promise<string[]> {
    const listed = await this.client.db(database).listCollections({}, { nameOnly: true }).toArray();
    return listed.map(({ name }) => name);
  }
}

export const mongodb: Driver = {
  async open(copy) {
    const client = newClient(copy.source);
    whenOver(copy, () => client.close().catch(() => {}));
    // The driver would keep trying a stopped server until its time limit.
    const refused = new Promise((_, reject) =>
      client.on('serverHeartbeatFailed', ({ failure }) => reject(failure)),
    );
    await Promise.race([client.connect().then(() => client.db('admin').command({ ping: 1 })), refused]);
    return inPlaceSession(copy, new MongoServer(copy, client));
  },
  classify(error) {
    const { code } = error as { code?: number };
    if (code === AUTHENTICATION_FAILED) return 'login';
    return code === UNAUTHORIZED ? 'privilege' : undefined;
  },
  privilegeHint: () => `Use a user with the roles readWriteAnyDatabase and dbAdminAnyDatabase, ${AGAIN}`,
};
