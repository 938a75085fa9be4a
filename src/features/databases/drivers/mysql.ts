import { setTimeout as sleep } from 'node:timers/promises';
import { AGAIN } from '../../../shared/errors.ts';
import { type Copy, type CopyState, type Driver, markOf, partialMarkOf, stateByMarks } from './driver.ts';
import { type InPlaceServer, inPlaceSession, prefixedStagingName } from './in-place.ts';
import { listClients } from './mysql/clients.ts';
import { type Connection, connect, errorNumber, identifier, type Row, userOf } from './mysql/connection.ts';
import { copyContents, MARK_EVENT } from './mysql/copy-contents.ts';
import { withRoomFor } from './mysql/space.ts';

const UNKNOWN_DATABASE = 1049;
const BAD_LOGIN = [1045, 1130, 1698];
const DENIED = [1044, 1142, 1143, 1227, 1370, 1419];
/** The session has ended by itself, or is another user's. */
const CANNOT_KILL = [1094, 1095];

const DATABASES = 'select schema_name as name from information_schema.schemata';
const DESCRIBE =
  'select default_collation_name as `collation` from information_schema.schemata where schema_name = ?';
const MARKS = 'select event_comment as mark from information_schema.events where event_schema = ?';
const SESSIONS = 'select id as id from information_schema.processlist where db = ? and id <> connection_id()';
const TAKE_LOCK = 'select if(get_lock(?, 0), null, coalesce(is_used_lock(?), 0)) as holder';
const NEVER = "ON SCHEDULE AT '2037-01-01' ON COMPLETION PRESERVE DISABLE";
const CONTENTS = `select 1 from information_schema.tables where table_schema = ?
  union all select 1 from information_schema.routines where routine_schema = ? limit 1`;

function serverOf(copy: Copy, connection: Connection): InPlaceServer {
  const { rows } = connection;
  const staging = prefixedStagingName(copy);
  const markEvent = identifier(copy.name, MARK_EVENT);
  const describe = async (database: string): Promise<Row | undefined> => (await rows(DESCRIBE, database))[0];

  /** MySQL has no comment on a database. ORMs ignore a disabled event, and by default so does mysqldump. */
  const marking = (mark: string): string => `CREATE EVENT ${markEvent} ${NEVER} COMMENT '${mark}' DO DO 0`;

  async function state(): Promise<CopyState> {
    if (!(await describe(copy.name))) return 'absent';
    const marks = (await rows(MARKS, copy.name)).map(({ mark }) => mark);
    return stateByMarks(copy, marks);
  }

  /** Listings hide a database that the user may not read, whereas `USE` tells the two cases apart. */
  async function exists(database: string): Promise<boolean> {
    try {
      await rows(`use ${identifier(database)}`);
      return true;
    } catch (error) {
      if (errorNumber(error) === UNKNOWN_DATABASE) return false;
      throw error;
    }
  }

  async function create(database: string): Promise<void> {
    const collation = (await describe(copy.source.name))?.collation;
    await rows(`create database ${identifier(database)} ${collation ? `collate ${collation}` : ''}`);
  }

  async function endSession(id: unknown): Promise<void> {
    await rows(`kill ${Number(id)}`).catch((error) => {
      if (!CANNOT_KILL.includes(errorNumber(error))) throw error;
    });
  }

  async function dropDatabase(database: string): Promise<void> {
    // An open transaction there would hold up the drop.
    for (const { id } of await rows(SESSIONS, database)) await endSession(id);
    await rows(`drop database if exists ${identifier(database)}`);
  }

  return {
    state,
    create,
    dropDatabase,
    sourceExists: () => exists(copy.source.name),
    confirmAbsent: () => exists(copy.name),
    databases: async () => (await rows(DATABASES)).map(({ name = '' }) => name),
    adoption: () => marking(markOf(copy)),
    copyContents: (from, to) => copyContents(copy, connection, from, to),
    withRoomFor: (times, work) => withRoomFor(times, copy, connection, work),
    async clearLeftovers() {
      // A killed client's session holds the lock until the server has finished its statement.
      for (; ; await sleep(10)) {
        const [{ holder } = {}] = await rows(TAKE_LOCK, staging, staging);
        if (holder === null) break;
        await endSession(holder);
      }
      if (!(await describe(staging))) return;
      const diedBeforeMarking =
        (await state()) === 'unmarked' && (await rows(CONTENTS, copy.name, copy.name)).length === 0;
      if (diedBeforeMarking) await dropDatabase(copy.name);
      await dropDatabase(staging);
    },
    async begin() {
      // Creating and marking are two statements. Between them, the staging database shows that the new one is ours.
      if (!(await describe(staging))) await create(staging);
      await create(copy.name);
      await rows(marking(partialMarkOf(copy)));
    },
    markWhole: () => rows(`alter event ${markEvent} comment '${markOf(copy)}'`),
    async markPartial() {
      await rows(`drop event if exists ${markEvent}`);
      await rows(marking(partialMarkOf(copy)));
    },
  };
}

export const mysql: Driver = {
  clients: listClients,
  open: async (copy) => inPlaceSession(copy, serverOf(copy, await connect(copy))),
  classify(error) {
    if (BAD_LOGIN.includes(errorNumber(error))) return 'login';
    return DENIED.includes(errorNumber(error)) ? 'privilege' : undefined;
  },
  privilegeHint: (source) =>
    `As root, run: GRANT ALL ON ${identifier(`${source.name}%`)}.* TO ${identifier(userOf(source))} ` +
    `(with a binary log, triggers also need: SET GLOBAL log_bin_trust_function_creators = 1), ${AGAIN}`,
};
