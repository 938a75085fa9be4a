import { rmSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { redisSlot } from '../../src/features/databases/effects/redis-slot.ts';
import { lacksRedis, startRedis } from '../support/servers/redis.ts';
import { effectSandbox, failureOf, keepWriting, privateCopy, worktreeContext } from './harness.ts';

async function setUp(settings) {
  const server = await startRedis(settings);
  onTestFinished(() => server.stop());
  const sandbox = effectSandbox();
  const slotEffect = (named) => ({ kind: 'redis-slot', key: 'redis', source: server.address(0), named });
  const claim = (context = worktreeContext(sandbox), named = [0], earlier) =>
    redisSlot.apply(slotEffect(named), context, earlier);
  const copy = privateCopy(server.address(0), '15', worktreeContext(sandbox));
  return { server, sandbox, slotEffect, claim, copy };
}

async function connectApp(server, slot) {
  const client = await server.connect(slot);
  onTestFinished(() => client.isOpen && client.destroy());
  return client;
}

describe.skipIf(lacksRedis())('a numbered Redis database', () => {
  test('the highest number is claimed that is empty, selected by no client and named in no env file', async () => {
    const { server, sandbox, slotEffect, claim } = await setUp();
    await server.send(15, 'SET', 'theirs', '1');
    await connectApp(server, 14);
    const context = worktreeContext(sandbox);
    expect(await claim(context, [0, 13])).toBe(12);
    expect(await claim(context, [0])).toBe(12);
    expect(await redisSlot.inspect(slotEffect([]), 12, context)).toBe(true);
    expect(await claim(undefined, [0, 13])).toBe(11);
    await redisSlot.revert({ effect: slotEffect([]) }, context);
    expect(await claim(undefined, [0, 13])).toBe(12);
  });

  test('when all are taken the error names the holders, and number 0 is never given out', async () => {
    const { sandbox, claim } = await setUp();
    const contexts = Array.from({ length: 15 }, () => worktreeContext(sandbox));
    const slots = await Promise.all(contexts.map((context) => claim(context, [])));
    expect(new Set(slots)).toEqual(new Set(contexts.map((_, index) => index + 1)));
    const { message } = await failureOf(claim());
    for (const { root } of contexts) expect(message).toContain(root);
  });

  test("after the registry is lost, a worktree gets its number back and no other worktree's", async () => {
    const { sandbox, claim, copy } = await setUp();
    await claim(copy.context);
    await copy.apply();
    rmSync(sandbox.state, { recursive: true });
    expect(await claim()).toBe(14);
    expect(await claim(copy.context, [0, 15], { result: 15 })).toBe(15);
  });

  test('types, binary keys and expiries are copied while a writer runs', async () => {
    const { server, copy } = await setUp();
    const binary = Buffer.from([0, 255, 254]);
    await server.send(0, 'SET', binary, binary, 'EX', '1000');
    await server.send(0, 'ZADD', 'ranks', '1.5', 'a');
    await server.send(0, 'XADD', 'stream', '1-1', 'field', 'value');
    const writer = await connectApp(server, 0);
    const stop = await keepWriting(() => writer.incr('counter'));
    await copy.apply();
    const writes = await stop();
    expect(await server.send(15, 'TTL', binary)).toBeGreaterThan(900);
    expect(await server.send(15, 'TTL', 'ranks')).toBe(-1);
    expect(await server.send(15, 'XRANGE', 'stream', '-', '+')).toEqual([['1-1', ['field', 'value']]]);
    expect(await server.send(15, 'DBSIZE')).toBe(4);
    expect(await server.send(0, 'GET', 'counter')).toBe(String(writes));
  });

  test("the app's own FLUSHDB and a restart neither refill the database nor disown it", async () => {
    const { server, copy } = await setUp();
    await server.send(0, 'SET', 'main', '1');
    await copy.apply();
    await server.send(15, 'FLUSHDB');
    await server.send(15, 'SET', 'mine', '1');
    await server.halt();
    await server.resume();
    await copy.apply();
    expect(await server.send(15, 'KEYS', '*')).toEqual(['mine']);
    await copy.revert();
    expect(await server.databases()).toEqual(['0']);
    expect(await server.send(0, 'FUNCTION', 'LIST')).toEqual([]);
  });

  test.each([
    ['FUNCTION FLUSH', (server) => server.send(0, 'FUNCTION', 'FLUSH')],
    ['a restart that loses the data', (server) => server.crash().then(server.resume)],
  ])(
    "after %s up goes on, and keys that may be anybody's are named and never flushed",
    async (_, loseMark) => {
      const { server, copy } = await setUp();
      await copy.apply();
      await loseMark(server);
      await server.send(15, 'SET', 'unknown', '1');
      await copy.apply();
      const command = `redis-cli -h 127.0.0.1 -p ${server.port} -n 15 FLUSHDB`;
      expect((await failureOf(copy.reset())).hint).toContain(command);
      await copy.revert();
      expect(copy.context.notices).toMatchObject([{ kind: 'kept-keys', command }]);
      expect(await server.send(15, 'KEYS', '*')).toEqual(['unknown']);
    },
  );

  test("after the app's FLUSHALL its new keys still go with the worktree", async () => {
    const { server, copy } = await setUp();
    await copy.apply();
    await server.send(15, 'FLUSHALL');
    await server.send(15, 'SET', 'mine', '1');
    expect(await copy.inspect()).toBe(true);
    await copy.revert();
    expect(await server.databases()).toEqual([]);
  });

  test('a server without functions is marked by a key', async () => {
    const { server, claim, copy } = await setUp([
      '--rename-command',
      'FUNCTION',
      '',
      '--rename-command',
      'CONFIG',
      '',
    ]);
    await server.send(0, 'SET', 'main', '1');
    expect(await claim(copy.context)).toBe(15);
    await copy.apply();
    await copy.reset();
    expect((await server.send(15, 'KEYS', '*')).sort()).toEqual(['main', 'wt-env:mark']);
    await copy.revert();
    expect(await server.databases()).toEqual(['0']);
  });

  test("a copy that would evict the main checkout's keys is refused", async () => {
    const { server, copy } = await setUp(['--maxmemory', '8mb', '--maxmemory-policy', 'allkeys-lru']);
    await server.send(0, 'EVAL', "for i = 1, 500 do redis.call('SET', i, string.rep('x', 10000)) end", '0');
    await expect(copy.apply()).rejects.toThrow('lack the memory');
    expect(await server.send(0, 'DBSIZE')).toBe(500);
  });

  test('of several copies at once, only those that fit in memory are made', async () => {
    const { server, sandbox } = await setUp(['--maxmemory', '12mb', '--maxmemory-policy', 'allkeys-lru']);
    await server.send(0, 'EVAL', "for i = 1, 400 do redis.call('SET', i, string.rep('x', 10000)) end", '0');
    const results = await Promise.allSettled(
      ['1', '2', '3'].map((slot) => privateCopy(server.address(0), slot, worktreeContext(sandbox)).apply()),
    );
    expect(results.filter(({ status }) => status === 'fulfilled')).toHaveLength(1);
    expect(await server.send(0, 'DBSIZE')).toBe(400);
  });

  test('a server that is full still lets a copy go', async () => {
    const { server, copy } = await setUp();
    await server.send(0, 'SET', 'cart', 'from main');
    await copy.apply();
    await server.send(0, 'CONFIG', 'SET', 'maxmemory', '1');
    await copy.revert();
    expect(await server.send(15, 'DBSIZE')).toBe(0);
  });
});
