import { lacksMongodb, startMongodb } from '../support/servers/mongodb.ts';
import { lacksMariadb, lacksMysql, startMariadb, startMysql } from '../support/servers/mysql.ts';
import { lacksPostgres, startPostgres } from '../support/servers/postgres.ts';
import { lacksRedis, startRedis } from '../support/servers/redis.ts';

let made = 0;

const named = { variable: 'DATABASE_URL', freshName: () => `shop${++made}` };

const sql = (server, bulk) => ({
  ...named,
  create: (name) => server.createDatabase(name, 'create table notes (body varchar(80))'),
  drop: (name) =>
    server.query(server.address('').engine === 'postgres' ? 'postgres' : undefined, `drop database ${name}`),
  add: (name, note) => server.query(name, `insert into notes values ('${note}')`),
  notes: async (name) =>
    (await server.query(name, 'select body from notes order by 1')).map(({ body }) => body),
  isEmpty: async (name) =>
    (
      await server.query(
        name,
        `select 1 from information_schema.tables where table_name = 'notes' and '${name}' in (table_schema, table_catalog)`,
      )
    ).length === 0,
  addBulk: (name) => server.query(name, bulk),
  countBulk: async (name) => Number((await server.query(name, 'select count(*) as n from bulk'))[0].n),
});

export const BULK = 100_000;

const DIGITS = `(${Array.from({ length: 10 }, (_, digit) => `select ${digit} d`).join(' union ')})`;
const BULK_TABLE = `create table bulk as select concat(a.d, b.d, c.d, e.d, f.d, repeat('x', 100)) as body
  from ${DIGITS} a, ${DIGITS} b, ${DIGITS} c, ${DIGITS} e, ${DIGITS} f`;

const redis = (server) => ({
  variable: 'REDIS_URL',
  freshName: () => String(++made),
  create: async () => {},
  add: (slot, note) => server.send(slot, 'SET', `note:${note}`, '1'),
  notes: async (slot) => (await server.send(slot, 'KEYS', '*note:*')).map((key) => key.slice(5)).sort(),
  isEmpty: async (slot) => (await server.send(slot, 'DBSIZE')) === 0,
  addBulk: (slot) =>
    server.send(slot, 'EVAL', `for i = 1, ${BULK} do redis.call('SET', 'bulk:' .. i, i) end`, '0'),
  countBulk: (slot) => server.send(slot, 'EVAL', "return #redis.call('KEYS', '*bulk:*')", '0'),
});

const mongodb = (server) => ({
  ...named,
  create: (name) =>
    server.use(name, (db) => Promise.all(['notes', 'tags'].map((kind) => db.createCollection(kind)))),
  drop: (name) =>
    server.use(name, async (db) => {
      for (const collection of await db.collections()) await collection.drop();
    }),
  add: (name, body) => server.use(name, (db) => db.collection('notes').insertOne({ body })),
  notes: (name) => server.use(name, (db) => db.collection('notes').distinct('body')),
  isEmpty: (name) => server.use(name, async (db) => !(await db.listCollections({ name: 'notes' }).hasNext())),
  addBulk: (name) =>
    server.use(name, (db) =>
      db.collection('bulk').insertMany(Array.from({ length: BULK }, (_, _id) => ({ _id }))),
    ),
  countBulk: (name) => server.use(name, (db) => db.collection('bulk').countDocuments()),
});

const withData = (start, data) => async () => {
  const server = await start();
  return { ...server, ...data(server, BULK_TABLE) };
};

/** Every server, with one way to write and read notes, for the tests that all of them must pass. */
export const SERVERS = [
  { title: 'PostgreSQL', lacks: lacksPostgres, start: withData(startPostgres, sql) },
  { title: 'MariaDB', lacks: lacksMariadb, start: withData(startMariadb, sql) },
  { title: 'MySQL', lacks: lacksMysql, start: withData(startMysql, sql) },
  { title: 'Redis', lacks: lacksRedis, start: withData(() => startRedis(['--databases', '256']), redis) },
  { title: 'MongoDB', lacks: lacksMongodb, start: withData(startMongodb, mongodb) },
];
