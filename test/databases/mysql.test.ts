import { expect, onTestFinished, test } from 'vitest';
import { prefixedStagingName } from '../../src/features/databases/drivers/in-place.ts';
import { retarget } from '../../src/features/databases/drivers/mysql/retarget.ts';
import { lacksMariadb, lacksMysql, startMariadb, startMysql } from '../support/servers/mysql.ts';
import {
  describeServer,
  effectSandbox,
  failureOf,
  keepWriting,
  privateCopy,
  worktreeContext,
} from './harness.ts';

const SHOP = `
  create table orders (id int auto_increment primary key, note text);
  create table a_items (id int primary key, order_id int, foreign key (order_id) references shop.orders (id));
  create table audit (what varchar(40));
  insert into orders (note) values ('from shop.orders');
  insert into a_items values (1, 1);
  create function order_count() returns int reads sql data return (select count(*) from shop.orders);
  create procedure log_it(what text) insert into \`shop\` . \`audit\` values (what);
  create procedure log_dynamic() begin
    prepare s from 'insert into shop.audit values (''dynamic'')'; execute s;
  end;
  create view z_inner as select shop.id, order_count() as total from shop.orders shop left join other.rates r on true;
  create view a_outer as select * from shop.z_inner;
  create trigger shop.second after insert on shop.orders for each row call shop.log_it('see shop.audit');
  create trigger first after insert on orders for each row precedes second insert into shop.audit values ('first');
  create event nightly on schedule every 1 day starts '2036-01-01' do delete from shop.audit;`;

const VALUES = `
  set sql_mode = 'NO_AUTO_VALUE_ON_ZERO';
  create table \`odd \`\`?'name\` (
    id int auto_increment primary key, big bigint unsigned, exact decimal(40, 20), single float, twice double,
    bits bit(10), bytes blob, emoji varchar(20) charset utf8mb4, latin varchar(20) charset latin1,
    wide varchar(20) charset utf16, doc json, place point, choice enum('a', 'é', '1'), flags set('x', 'y'),
    day date, moment timestamp(6) null, span time, era year, derived double as (twice + 1) stored,
    stamped datetime default current_timestamp, hidden int invisible default 7, \`whät?\` int
  );
  insert into \`odd \`\`?'name\` (id, big, exact, single, twice, bits, bytes, emoji, latin, wide, doc, place, choice,
    flags, day, moment, span, era, stamped, hidden) values
    (0, 18446744073709551615, 1.00000000000000000001, 1.2345678, 0.1e0 + 0.2e0, b'1000000001', x'00ff275c0a', '😀''\\\\',
     'é', 'ü😀', '{"a": [1.0, "😀", 9007199254740993]}', point(1, 2), '1', 'x,y', '0000-00-00', '2020-03-29 01:30:00.123456',
     '-838:59:59', 0, '2001-01-01', 8),
    (5, null, null, null, null, b'0', '', '', '', '', 'null', null, 'é', '', null, null, null, null, null, null);
  create table large (body longblob);
  insert into large values (repeat(x'00ff', 3000000));`;

const FLAVOURS = [
  { title: 'MariaDB', lacks: lacksMariadb, start: startMariadb },
  { title: 'MySQL', lacks: lacksMysql, start: startMysql },
];

for (const engine of FLAVOURS) {
  describeServer(engine, (server) => {
    const copyOf = (source, name, login = {}) =>
      privateCopy({ ...server.address(source), ...login }, name, worktreeContext(effectSandbox()));

    async function connectApp(name) {
      const connection = await server.connect(name);
      onTestFinished(() => connection.destroy());
      return connection;
    }

    test('no view, trigger, routine, event or foreign key still points at the source, also after a reset', async () => {
      await server.createDatabase('other', 'create table rates (n int)');
      await server.createDatabase('shop', SHOP);
      const copy = copyOf('shop', 'shop_copy');
      const inCopy = (sql) => server.query(copy.name, sql);
      for (const make of [copy.apply, copy.reset]) {
        await make();
        await inCopy(
          "insert into orders (note) values ('mine'); insert into a_items values (2, 2); call log_dynamic()",
        );
        expect(await inCopy('select * from audit')).toEqual([
          { what: 'first' },
          { what: 'see shop.audit' },
          { what: 'dynamic' },
        ]);
        expect(await inCopy('select * from a_outer order by id')).toEqual([
          { id: 1, total: 2 },
          { id: 2, total: 2 },
        ]);
        expect(await inCopy('select note from orders where id = 1')).toEqual([{ note: 'from shop.orders' }]);
        await expect(inCopy('insert into a_items values (3, 99)')).rejects.toThrow('foreign key');
        expect((await inCopy('show create event nightly'))[0]['Create Event']).toContain(
          'from `shop_copy`.audit',
        );
        expect(await server.query('shop', 'select * from audit')).toEqual([]);
      }
      expect(copy.context.notices).toEqual([]);
    });

    test('every kind of value arrives unchanged', async () => {
      await server.query(undefined, 'create database kinds collate latin1_german1_ci');
      await server.query('kinds', VALUES);
      const copy = copyOf('kinds', 'kinds_copy');
      await copy.apply();
      const table = "`odd ``?'name`";
      const contents = `select *, hidden, single + 0e0, concat(big, doc) from ${table}; select sha2(body, 256) from large;
        select column_name, column_type, collation_name, column_default, extra, @@collation_database
        from information_schema.columns where table_schema = database() order by column_name`;
      expect(await server.query(copy.name, contents)).toEqual(await server.query('kinds', contents));
    });

    test('with a writer running, the clone is of one instant', async () => {
      await server.createDatabase('bank', 'create table debits (n int); create table credits (n int)');
      const writer = await connectApp('bank');
      const stop = await keepWriting((n) =>
        writer.query(`begin; insert into debits values (${n}); insert into credits values (${n}); commit`),
      );
      const copy = copyOf('bank', 'bank_copy');
      await copy.apply();
      const writes = await stop();
      const counts =
        'select (select count(*) from debits) as debits, (select count(*) from credits) as credits';
      const [{ debits, credits }] = await server.query(copy.name, counts);
      expect(debits).toBe(credits);
      expect(debits).toBeGreaterThan(0);
      expect(await server.query('bank', counts)).toEqual([{ debits: writes, credits: writes }]);
    });

    test("the worktree's open transaction does not hold up the drop", async () => {
      await server.createDatabase('held', 'create table t (n int)');
      const copy = copyOf('held', 'held_copy', { socket: server.socket, user: 'root', password: undefined });
      await copy.apply();
      await (await connectApp(copy.name)).query('begin; insert into t values (1)');
      await copy.revert();
      expect(await server.databases()).not.toContain(copy.name);
    });

    test('a user with rights on the source alone is told a grant that is enough', async () => {
      await server.createDatabase('tight', 'create table t (n int); create view v as select * from t');
      await server.query(undefined, "create user app identified by 'app-word'; grant all on tight.* to app");
      const copy = copyOf('tight', 'tight_copy', { user: 'app', password: 'app-word' });
      const error = await failureOf(copy.apply());
      expect(error.message).toContain('denied a privilege');
      await server.query(undefined, error.hint.match(/GRANT .* TO `app`/)[0]);
      await copy.apply();
      await copy.reset();
      expect(await server.query(copy.name, 'select * from v')).toEqual([]);
    });

    test('a login that cannot see the copy does not take it for dropped', async () => {
      await server.query(undefined, "create user blind identified by 'blind-word'");
      const copy = copyOf('nowhere', 'unseen');
      const made = await copy.apply();
      const source = { ...copy.effect.source, user: 'blind', password: 'blind-word' };
      await expect(privateCopy(source, copy.name, copy.context).revert(made)).rejects.toThrow('denied');
    });

    test('a crash between creating and marking leaves a database that is still known as ours', async () => {
      const before = await server.databases();
      const copy = copyOf('nowhere', 'unmarked');
      await server.createDatabase(prefixedStagingName({ owner: copy.context.id, name: copy.name }));
      await server.createDatabase(copy.name);
      await copy.revert();
      expect(await server.databases()).toEqual(before);
    });

    test('a view that is broken in the source is named and left out', async () => {
      await server.createDatabase(
        'stale',
        'create table t (n int); create view v as select n from t; drop table t',
      );
      const copy = copyOf('stale', 'stale_copy');
      await copy.apply();
      expect(copy.context.notices.map(({ detail }) => detail)).toEqual([
        expect.stringContaining('the view v'),
      ]);
    });

    if (engine.title !== 'MariaDB') return;

    test('sequences go on from where they were, apart from the source', async () => {
      await server.createDatabase(
        'counted',
        `create sequence ids nocache; create table a (id int default nextval(ids), tag uuid default uuid());
         insert into a () values (); create table versioned (n int) with system versioning; insert into versioned values (1)`,
      );
      const copy = copyOf('counted', 'counted_copy');
      await copy.apply();
      expect(await server.query(copy.name, 'select * from a, versioned')).toEqual(
        await server.query('counted', 'select * from a, versioned'),
      );
      await server.query(copy.name, 'insert into a () values ()');
      expect(await server.query(copy.name, 'select max(id) as id from a')).toEqual([{ id: 2 }]);
      expect(await server.query('counted', 'select nextval(ids) as id')).toEqual([{ id: 2 }]);
    });
  });
}

test.each([
  ['select shop.orders.id from shop.orders', 'select `copy`.orders.id from `copy`.orders'],
  ['select shop.id from stores shop', 'select shop.id from stores shop'],
  ['insert into shop.scratch values (1)', 'insert into `copy`.scratch values (1)'],
  ['delete from "shop"."orders"', 'delete from `copy`."orders"'],
  ['select * from myshop.orders, Shop.orders', 'select * from myshop.orders, Shop.orders'],
  ["-- it's\ndelete from shop.orders # isn't", "-- it's\ndelete from `copy`.orders # isn't"],
  ['select \'shop.orders\', "shop.orders"', 'select \'shop.orders\', "shop.orders"'],
  ["execute immediate concat('truncate shop.', t)", "execute immediate concat('truncate `copy`.', t)"],
])('retargeting %j', (definition, expected) => {
  expect(
    retarget(definition, { from: 'shop', to: 'copy', objects: new Set(['orders']), ignoresCase: false }),
  ).toBe(expected);
});
