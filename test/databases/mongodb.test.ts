import { Decimal128, Double, Long } from 'mongodb';
import { expect, test } from 'vitest';
import { lacksMongodb, startMongodb } from '../support/servers/mongodb.ts';
import {
  describeServer,
  effectSandbox,
  failureOf,
  keepWriting,
  privateCopy,
  worktreeContext,
} from './harness.ts';

async function describeDatabase(db) {
  const described = {};
  for (const { name, type, options } of await db.listCollections().toArray()) {
    if (/^(system\.|wt-env:)/.test(name)) continue;
    const documents = await db.collection(name).find({}, { promoteValues: false }).toArray();
    described[name] = {
      type,
      options,
      documents,
      indexes: type === 'view' ? [] : await db.collection(name).indexes(),
    };
  }
  return described;
}

describeServer({ title: 'MongoDB', lacks: lacksMongodb, start: startMongodb }, (server) => {
  const copyOf = (source, name, login = {}) =>
    privateCopy({ ...server.address(source), ...login }, name, worktreeContext(effectSandbox()));

  test('indexes, validators, collations, views, number types and special collections are kept', async () => {
    await server.use('shop', async (db) => {
      const numbers = {
        long: Long.fromString('9007199254740993'),
        double: new Double(1),
        exact: new Decimal128('0.10'),
      };
      const orders = await db.createCollection('orders', { collation: { locale: 'de' } });
      await orders.insertOne({ ...numbers, note: 'older than the validator' });
      await db.command({ collMod: 'orders', validator: { email: { $type: 'string' } } });
      await orders.createIndex(
        { email: 1, long: -1 },
        { unique: true, partialFilterExpression: { long: { $gt: 0 } } },
      );
      await orders.createIndex({ note: 'text' }, { collation: { locale: 'simple' } });
      await orders.createIndex({ at: 1 }, { expireAfterSeconds: 60 });
      await db.createCollection('notes', { viewOn: 'orders', pipeline: [{ $project: { note: 1 } }] });
      await (await db.createCollection('log', { capped: true, size: 4096 })).insertMany([
        { _id: 2, ...numbers },
        { _id: 1 },
      ]);
      const timeseries = { timeField: 'at', metaField: 'sensor' };
      await (await db.createCollection('readings', { timeseries })).insertOne({
        at: new Date(),
        sensor: 1,
        ...numbers,
      });
      const clusteredIndex = { key: { _id: 1 }, unique: true };
      await (await db.createCollection('clustered', { clusteredIndex })).insertOne({ _id: 1 });
    });
    const before = await server.use('shop', describeDatabase);
    const copy = copyOf('shop', 'shop_copy');
    for (const make of [copy.apply, copy.reset]) {
      await make();
      expect(await server.use(copy.name, describeDatabase)).toEqual(before);
    }
    expect(await server.use('shop', describeDatabase)).toEqual(before);
  });

  test('with a writer running, the clone has all that was written before it began', async () => {
    const copy = copyOf('busy', 'busy_copy');
    const writes = await server.use('busy', async (db) => {
      const stop = await keepWriting((_id) => db.collection('events').insertOne({ _id }));
      await copy.apply();
      return stop();
    });
    const ids = (name) => server.use(name, (db) => db.collection('events').distinct('_id'));
    const copied = await ids(copy.name);
    expect(copied).toContain(0);
    expect(copied).toEqual(copied.map((_, index) => index));
    expect(await ids('busy')).toHaveLength(writes);
  });

  test('a user with rights on the source alone is told roles that are enough', async () => {
    await server.use('tight', async (db) => {
      await db.collection('t').insertOne({});
      await db.command({ createUser: 'app', pwd: 'app-word', roles: ['readWrite'] });
    });
    const copy = copyOf('tight', 'tight_copy', { user: 'app', password: 'app-word', options: {} });
    const { hint } = await failureOf(copy.apply());
    const roles = hint.match(/\w+AnyDatabase/g).map((role) => ({ role, db: 'admin' }));
    await server.use('tight', (db) => db.command({ grantRolesToUser: 'app', roles }));
    await copy.apply();
    expect(await copy.inspect()).toBe(true);
  });
});
