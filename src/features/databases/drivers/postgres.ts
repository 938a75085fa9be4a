import { setTimeout as sleep } from 'node:timers/promises';
import type { Client } from 'pg';
import { AGAIN, errorCode } from '../../../shared/errors.ts';
import { withLock } from '../../../system/lock.ts';
import { stopOwned } from '../../../system/processes/owned.ts';
import {
  type Content,
  type Copy,
  type CopyState,
  type Driver,
  markOf,
  type Namesake,
  type OwnState,
  processOwner,
  type Session,
  stagingName,
} from './driver.ts';
import { namesakesAmong } from './namesakes.ts';
import { listClients } from './postgres/clients.ts';
import { connectForMaintenance, identifier, literal, userOf } from './postgres/connection.ts';
import { logInEarly, takeConnection } from './postgres/early-login.ts';
import { isPooled, openBehindPooler } from './postgres/pooler.ts';
import {
  grantStatements,
  localeOptions,
  type Properties,
  readProperties,
  settingStatements,
  templateStrategy,
} from './postgres/properties.ts';
import { withRoomFor } from './postgres/space.ts';

const DENIED = '42501';
const IS_TEMPLATE = '42809';
const IN_USE = '55006';
/** `datconnlimit` of a database whose drop was interrupted. */
const INVALID = -2;

class PostgresSession implements Session {
  private readonly staging: string;
  private properties: Promise<Properties | undefined> | undefined;

  constructor(
    private readonly copy: Copy,
    private client: Client,
  ) {
    this.staging = stagingName(copy);
  }

  async state(): Promise<CopyState> {
    const { rows } = await this.client.query(
      `select shobj_description(oid, 'pg_database') as mark, datconnlimit from pg_database where datname = $1`,
      [this.copy.name],
    );
    if (rows.length === 0) return 'absent';
    if (rows[0].datconnlimit === INVALID) return 'partial';
    return rows[0].mark === markOf(this.copy) ? 'whole' : 'unmarked';
  }

  async clearLeftovers(): Promise<void> {
    // The server finishes a killed client's statement, so its database could appear after we have looked.
    const endSessions = `select pg_terminate_backend(pid) from pg_stat_get_activity(null)
      where application_name = $1 and pid <> pg_backend_pid()`;
    while (await this.finds(endSessions, this.staging)) await sleep(10);
    if (await this.finds('select from pg_database where datname = $1', this.staging)) {
      await stopOwned(processOwner(this.copy));
      await this.dropDatabase(this.staging);
    }
  }

  async sourceExists(): Promise<boolean> {
    return (await this.source()) !== undefined;
  }

  async fill(content: Content, state: OwnState): Promise<void> {
    const source = await this.source();
    if (source && content === 'clone') await this.clone(source);
    else if (source) await withRoomFor('empty', this.copy, source, () => this.createEmpty(source));
    else await this.createEmpty(source);
    if (source) await this.copyProperties(source);
    if (state !== 'absent') await this.drop();
    // One transaction, so the planned name never exists without the mark, or with half the data.
    await this.client.query(
      `comment on database ${this.staging} is ${literal(markOf(this.copy))};
       alter database ${this.staging} rename to ${identifier(this.copy.name)}`,
    );
  }

  drop(): Promise<void> {
    return this.dropDatabase(this.copy.name);
  }

  async namesakes(): Promise<Namesake[]> {
    const { rows } = await this.client.query(`select datname, pg_has_role(datdba, 'usage') from pg_database`);
    const mayDrop = new Map<string, boolean>(rows.map((row) => [row.datname, row.pg_has_role]));
    return namesakesAmong([...mayDrop.keys()], this.copy.name, (name) => this.dropDatabase(name)).map(
      (found) => (mayDrop.get(found.name) ? found : { name: found.name }),
    );
  }

  adoption(): string {
    return `COMMENT ON DATABASE ${identifier(this.copy.name)} IS '${markOf(this.copy)}'`;
  }

  private source(): Promise<Properties | undefined> {
    this.properties ??= readProperties(this.client, this.copy.source.name);
    return this.properties;
  }

  private async finds(query: string, name: string): Promise<boolean> {
    return (await this.client.query(query, [name])).rows.length > 0;
  }

  /** False when the statement fails with the given SQLSTATE. */
  private async succeeds(statement: string, tolerated: string): Promise<boolean> {
    try {
      await this.client.query(statement);
      return true;
    } catch (error) {
      if (errorCode(error) === tolerated) return false;
      throw error;
    }
  }

  private creation(source: Properties | undefined, template: string): string {
    const owner = source?.owner ? `owner ${identifier(source.owner)}` : '';
    return `create database ${this.staging} template ${identifier(template)} ${owner}`;
  }

  private async createEmpty(source: Properties | undefined): Promise<void> {
    await this.client.query(`${this.creation(source, 'template0')} ${source ? localeOptions(source) : ''}`);
  }

  private async cloneIfIdle(source: Properties): Promise<boolean> {
    // Checking first saves the 5 s that the server would wait. Autovacuum has no user, and the server ends it.
    const users = `select from pg_stat_get_activity(null) a join pg_database d on d.oid = a.datid
      where datname = $1 and usesysid is not null and pid <> pg_backend_pid()`;
    const { name } = this.copy.source;
    if (!source.mayBeTemplate || (await this.finds(users, name))) return false;
    const statement = `${this.creation(source, name)} ${templateStrategy(source)}`;
    return withRoomFor('template', this.copy, source, () => {
      const creating = this.succeeds(statement, IN_USE);
      this.copy.handedOver?.();
      return creating;
    });
  }

  private async clone(source: Properties): Promise<void> {
    if (await this.cloneIfIdle(source)) return;
    this.copy.handedOver?.();
    // Logical copies take turns, and wait without a connection: thirty at once would use up the server's, and
    // each would keep the source busy for the next.
    await this.client.end();
    const { copyLogically } = await import('./postgres/logical-copy.ts');
    const inTurn = async (): Promise<void> => {
      this.client = await connectForMaintenance(this.copy);
      // The source may have changed, or become idle, during the wait.
      const now = (await readProperties(this.client, this.copy.source.name)) ?? source;
      if (await this.cloneIfIdle(now)) return;
      await withRoomFor('dump', this.copy, now, async () => {
        await this.createEmpty(now);
        await copyLogically(this.copy, now, this.client);
      });
    };
    await withLock(`postgres-${this.copy.source.port}`, inTurn, this.copy);
  }

  private async copyProperties(source: Properties): Promise<void> {
    if (source.grants) await this.client.query(grantStatements(source.grants, this.staging));
    for (const [name, statement] of settingStatements(source, this.staging)) {
      if (!(await this.succeeds(statement, DENIED))) this.copy.omitted(`the setting ${name}`);
    }
  }

  private async dropDatabase(name: string): Promise<void> {
    const statement = `drop database if exists ${identifier(name)}`;
    try {
      // Only a superuser may force out autovacuum, which a plain drop ends for anyone.
      if (!(await this.succeeds(`${statement} with (force)`, DENIED))) await this.client.query(statement);
    } catch (error) {
      if (errorCode(error) !== IS_TEMPLATE) throw error;
      // Some test tools turn the database into a template, which cannot be dropped.
      await this.client.query(`alter database ${identifier(name)} is_template false`);
      await this.dropDatabase(name);
    }
  }
}

export const postgres: Driver = {
  logInEarly,
  clients: listClients,

  async open(copy) {
    const client = await takeConnection(copy);
    if (!(await isPooled(copy, client))) return new PostgresSession(copy, client);
    return openBehindPooler(copy, client, (...reached) => new PostgresSession(...reached));
  },
  classify(error) {
    if (errorCode(error) === DENIED) return 'privilege';
    return /^28/.test(errorCode(error) ?? '') || /^SASL/.test((error as Error).message) ? 'login' : undefined;
  },
  privilegeHint: (source) =>
    `The role must be able to create databases and read all of ${source.name}. As a superuser, run ` +
    `\`ALTER ROLE ${identifier(userOf(source))} CREATEDB\`, ${AGAIN}`,
};
