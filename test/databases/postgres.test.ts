import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { stagingName } from '../../src/features/databases/drivers/driver.ts';
import { lacksPostgres, startPostgres } from '../support/servers/postgres.ts';
import { effectSandbox, failureOf, keepWriting, privateCopy, worktreeContext } from './harness.ts';

const SHOP = `
  create extension if not exists citext;
  create schema "Back office" authorization clerk;
  create table "Back office".orders (id serial primary key, email citext, note text);
  alter table "Back office".orders owner to clerk;
  grant select on "Back office".orders to reader;
  insert into "Back office".orders (email, note) values ('A@b', 'déjà vu'), ('c@d', null);
  create view emails as select email from "Back office".orders;
  select lo_from_bytea(4242, 'large');`;

const DESCRIBE = `
  select (select json_agg(json_build_array(relname, relowner::regrole, relacl) order by relname) from pg_class
      where relnamespace::regnamespace::text in ('public', '"Back office"')) as relations,
    (select json_agg(extname order by extname) from pg_extension) as extensions,
    (select json_agg(o order by id) from "Back office".orders o) as orders,
    (select last_value from "Back office".orders_id_seq) as sequence,
    lo_get(4242) as large,
    (select json_agg(json_build_array(setrole::regrole, setconfig) order by setrole) from pg_db_role_setting
      where setdatabase = d.oid) as settings,
    (select json_agg(entry order by entry::text) from unnest(datacl) entry) as grants,
    datdba::regrole::text as owner, encoding, datcollate
  from pg_database d where datname = current_database()`;

describe.skipIf(lacksPostgres())('PostgreSQL', () => {
  let server: Awaited<ReturnType<typeof startPostgres>>;
  const app = { user: 'app', password: "p@ss 'w$rd" };
  beforeAll(async () => {
    server = await startPostgres();
    await server.query(
      'postgres',
      `create role clerk; create role reader; create role weak login password 'weak';
       create role app login createdb password 'p@ss ''w$rd'; alter role app set statement_timeout = '20s'`,
    );
  });
  afterAll(() => server?.stop());

  const copyOf = (source, name, login = {}) =>
    privateCopy({ ...server.address(source), ...login }, name, worktreeContext(effectSandbox()));

  async function connectApp(name, login) {
    const client = await server.connect(name, login);
    onTestFinished(() => client.end());
    return client;
  }

  test.each(['idle', 'busy'])(
    'a clone of an %s source has its owners, grants, encoding and settings',
    async (use) => {
      const source = `it's "${use}" = $(x)`;
      const quoted = `"${source.replaceAll('"', '""')}"`;
      await server.query(
        'postgres',
        `create database ${quoted} template template0 encoding 'LATIN1' owner clerk`,
      );
      await server.query(
        source,
        `${SHOP}
       alter database ${quoted} set search_path = '$user', "Back office", public;
       alter database ${quoted} set app.motto = 'it''s a\\b, c=d';
       alter role reader in database ${quoted} set work_mem = '9MB';
       revoke connect on database ${quoted} from public;
       grant connect on database ${quoted} to reader with grant option`,
      );
      const before = await server.query(source, DESCRIBE);
      if (use === 'busy') await connectApp(source);
      const copy = copyOf(source, `${source}_copy`);
      await copy.apply();
      expect(await server.query(copy.name, DESCRIBE)).toEqual(before);
      expect(await server.query(source, DESCRIBE)).toEqual(before);
      expect(copy.context.notices).toEqual([]);
    },
  );

  test('an app that holds connections and writes keeps them, and the clone is of one instant', async () => {
    await server.createDatabase('bank', 'create table debits (n int); create table credits (n int)');
    const writer = await connectApp('bank');
    const stop = await keepWriting((n) =>
      writer.query(`insert into debits values (${n}); insert into credits values (${n})`),
    );
    const copy = copyOf('bank', 'bank_copy');
    await copy.apply();
    const writes = await stop();
    const counts =
      'select (select count(*) from debits)::int as debits, (select count(*) from credits)::int as credits';
    const [{ debits, credits }] = await server.query(copy.name, counts);
    expect(debits).toBe(credits);
    expect(debits).toBeGreaterThan(0);
    expect((await writer.query(counts)).rows).toEqual([{ debits: writes, credits: writes }]);
    // The server gives this message after its 5 s wait for a busy template.
    expect(server.log()).not.toContain('is being accessed by other users');
  });

  test.each(['idle', 'busy'])('thirty clones of one %s source at once all succeed', async (use) => {
    const source = `crowd_${use}`;
    await server.createDatabase(source, 'create table t as select generate_series(1, 100) as n');
    if (use === 'busy') await connectApp(source);
    const sandbox = effectSandbox();
    const copies = Array.from({ length: 30 }, (_, index) =>
      privateCopy(server.address(source), `${source}_${index}`, worktreeContext(sandbox)),
    );
    const relation = "select 't'::regclass::oid as oid, count(*)::int as rows from t";
    const [original] = await server.query(source, relation);
    await Promise.all(copies.map((copy) => copy.apply()));
    for (const { name } of copies) {
      const [{ oid, rows }] = await server.query(name, relation);
      expect(rows).toBe(100);
      // Only a template copy keeps the ids of objects.
      expect(oid === original.oid).toBe(use === 'idle');
    }
    await Promise.all(copies.map((copy) => copy.revert()));
    expect((await server.databases()).filter((name) => name.startsWith(`${source}_`))).toEqual([]);
  });

  test('a role with CREATEDB clones, resets and drops its own database, idle or busy', async () => {
    await server.query('postgres', 'create database own', app);
    await server.query('own', 'create extension citext; create table t as select 1 as n', app);
    const copy = copyOf('own', 'own_copy', app);
    await copy.apply();
    await connectApp('own', app);
    await connectApp(copy.name, app);
    await copy.reset();
    expect(await server.query(copy.name, 'select n from t', app)).toEqual([{ n: 1 }]);
    expect(copy.context.notices).toEqual([]);
    await copy.revert();
    expect(await server.databases()).not.toContain(copy.name);
  });

  test("a role with CREATEDB clones another role's database, and hears what it could not keep", async () => {
    await server.createDatabase(
      'theirs',
      `create table t as select 1 as n; grant all on t to app; grant select on t to reader;
       alter database theirs set log_statement = 'none'`,
    );
    const copy = copyOf('theirs', 'theirs_copy', app);
    await copy.apply();
    const rights = "select n, has_table_privilege('reader', 't', 'select') as granted from t";
    expect(await server.query(copy.name, rights, app)).toEqual([{ n: 1, granted: true }]);
    expect(copy.context.notices.map(({ detail }) => detail)).toEqual([
      'ownership by other roles',
      'the setting log_statement',
    ]);
  });

  test('a table that the role may not read fails the clone, and nothing is left', async () => {
    await server.createDatabase('secretive', 'create table secrets (n int)');
    const before = await server.databases();
    const error = await failureOf(copyOf('secretive', 'secretive_copy', app).apply());
    expect(error.message).toContain('permission denied for table secrets');
    expect(await server.databases()).toEqual(before);
  });

  test('a role without CREATEDB is told the statement that it needs', async () => {
    const error = await failureOf(copyOf('nowhere', 'denied', { user: 'weak', password: 'weak' }).apply());
    expect(error.message).toContain(`127.0.0.1:${server.port} denied a privilege`);
    expect(error.hint).toContain('ALTER ROLE "weak" CREATEDB');
  });

  test('the database named postgres is cloned too, over a socket', async () => {
    await server.query('postgres', 'create table home as select 1 as n');
    const copy = copyOf('postgres', 'postgres_copy', {
      host: '',
      socket: server.socketDirectory,
      password: undefined,
    });
    await copy.apply();
    expect(await server.query(copy.name, 'select n from home')).toEqual([{ n: 1 }]);
  });

  test("a killed client's CREATE DATABASE that still waits on the server leaves nothing after teardown", async () => {
    await server.createDatabase('slow');
    const before = await server.databases();
    const copy = copyOf('slow', 'slow_copy');
    const staging = stagingName({ owner: copy.context.id, name: copy.name });
    const blocker = await connectApp('postgres');
    await blocker.query("begin; comment on database slow is 'held'");
    const killed = await server.connect('postgres', { application_name: staging });
    killed.query(`create database ${staging} template slow`).catch(() => {});
    const running = `select from pg_stat_activity where application_name = '${staging}' and state = 'active'`;
    await vi.waitFor(async () => expect(await server.query('postgres', running)).toHaveLength(1), 10_000);
    killed.connection.stream.destroy();

    await copy.revert();
    expect(await server.query('postgres', running)).toEqual([]);
    await blocker.query('rollback');
    expect(await server.databases()).toEqual(before);
  });

  test('a database that the app made before we could is ours once the hinted statement is run', async () => {
    const copy = copyOf('nowhere', 'remade');
    await server.createDatabase(copy.name);
    const { hint } = await failureOf(copy.apply());
    await server.query('postgres', hint.slice(hint.indexOf('COMMENT')));
    expect(await copy.inspect()).toBe(true);
  });
});
