import { setTimeout as sleep } from 'node:timers/promises';
import { AGAIN } from '../../../shared/errors.ts';
import { type Copy, type CopyState, type Driver, markOf, partialMarkOf, stateByMarks } from './driver.ts';
import { type InPlaceServer, inPlaceSession, prefixedStagingName } from './in-place.ts';
import { type Connection, connect, errorNumber, identifier, type Row, userOf } from './mysql/connection.ts';
import { copyContents, MARK_EVENT } from './mysql/copy-contents.ts';
import { withRoomFor } from './mysql/space.ts';

const BAD_LOGIN = [1045, 1130, 1698];
const DENIED = [1044, 1142, 1143, 1227, 1370, 1419];
/** The session has ended by itself, or is another user's. */
const CANNOT_KILL = [1094, 1095];

const CONTENTS = `select 1 from information_schema.tables where table_schema = ?
  union all select 1 from information_schema.routines where routine_schema = ? limit 1`;

class MysqlServer implements InPlaceServer {
  private readonly staging: string;

  constructor(
    private readonly copy: Copy,
    private readonly connection: Connection,
  ) {
    this.staging = prefixedStagingName(copy);
  }

  async state(): Promise<CopyState> {
    const { name } = this.copy;
    if (!(await this.describe(name))) return 'absent';
    const events = await this.connection.rows(
      'select event_comment as mark from information_schema.events where event_schema = ?',
      name,
    );
    return stateByMarks(
      this.copy,
      events.map(({ mark }) => mark),
    );
  }

  async clearLeftovers(): Promise<void> {
    const { name } = this.copy;
    // A killed client's session holds the lock until the server has finished its statement.
    const acquire = 'select if(get_lock(?, 0), null, coalesce(is_used_lock(?), 0)) as holder';
    for (; ; await sleep(10)) {
      const [{ holder } = {}] = await this.connection.rows(acquire, this.staging, this.staging);
      if (holder === null) break;
      await this.endSession(holder);
    }
    if (!(await this.describe(this.staging))) return;
    const diedBeforeMarking =
      (await this.state()) === 'unmarked' && (await this.connection.rows(CONTENTS, name, name)).length === 0;
    if (diedBeforeMarking) await this.dropDatabase(name);
    await this.dropDatabase(this.staging);
  }

  sourceExists(): Promise<boolean> {
    return this.exists(this.copy.source.name);
  }

  confirmAbsent(): Promise<unknown> {
    return this.exists(this.copy.name);
  }

  /** Listings hide a database that the user may not read, whereas `USE` tells the two cases apart. */
  private async exists(database: string): Promise<boolean> {
    try {
      await this.connection.rows(`use ${identifier(database)}`);
      return true;
    } catch (error) {
      if (errorNumber(error) === 1049) return false;
      throw error;
    }
  }

  async databases(): Promise<string[]> {
    const rows = await this.connection.rows('select schema_name as name from information_schema.schemata');
    return rows.map(({ name = '' }) => name);
  }

  /** MySQL has no comment on a database. A disabled event is seen by no ORM and dumped by no default. */
  adoption(mark = markOf(this.copy)): string {
    const schedule = "ON SCHEDULE AT '2037-01-01' ON COMPLETION PRESERVE DISABLE";
    return `CREATE EVENT ${identifier(this.copy.name, MARK_EVENT)} ${schedule} COMMENT '${mark}' DO DO 0`;
  }

  async create(database: string): Promise<void> {
    const collation = (await this.describe(this.copy.source.name))?.collation;
    await this.connection.rows(
      `create database ${identifier(database)} ${collation ? `collate ${collation}` : ''}`,
    );
  }

  copyContents(from: string, to: string): Promise<void> {
    return copyContents(this.copy, this.connection, from, to);
  }

  withRoomFor(times: number, work: () => Promise<void>): Promise<void> {
    return withRoomFor(times, this.copy, this.connection, work);
  }

  async dropDatabase(database: string): Promise<void> {
    // An open transaction there would hold up the drop.
    const users =
      'select id as id from information_schema.processlist where db = ? and id <> connection_id()';
    for (const { id } of await this.connection.rows(users, database)) await this.endSession(id);
    await this.connection.rows(`drop database if exists ${identifier(database)}`);
  }

  async begin(): Promise<void> {
    // Creating and marking are two statements. Between them, the staging database shows that the new one is ours.
    if (!(await this.describe(this.staging))) await this.create(this.staging);
    await this.create(this.copy.name);
    await this.connection.rows(this.adoption(partialMarkOf(this.copy)));
  }

  async markWhole(): Promise<void> {
    await this.connection.rows(
      `alter event ${identifier(this.copy.name, MARK_EVENT)} comment '${markOf(this.copy)}'`,
    );
  }

  async markPartial(): Promise<void> {
    await this.connection.rows(`drop event if exists ${identifier(this.copy.name, MARK_EVENT)}`);
    await this.connection.rows(this.adoption(partialMarkOf(this.copy)));
  }

  private async describe(database: string): Promise<Row | undefined> {
    const query =
      'select default_collation_name as `collation` from information_schema.schemata where schema_name = ?';
    return (await this.connection.rows(query, database))[0];
  }

  private async endSession(id: unknown): Promise<void> {
    await this.connection.rows(`kill ${Number(id)}`).catch((error) => {
      if (!CANNOT_KILL.includes(errorNumber(error))) throw error;
    });
  }
}

export const mysql: Driver = {
  open: async (copy) => inPlaceSession(copy, new MysqlServer(copy, await connect(copy))),
  classify(error) {
    if (BAD_LOGIN.includes(errorNumber(error))) return 'login';
    return DENIED.includes(errorNumber(error)) ? 'privilege' : undefined;
  },
  privilegeHint: (source) =>
    `As root, run: GRANT ALL ON ${identifier(`${source.name}%`)}.* TO ${identifier(userOf(source))} ` +
    `(with a binary log, triggers also need: SET GLOBAL log_bin_trust_function_creators = 1), ${AGAIN}`,
};
