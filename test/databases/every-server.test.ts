import { expect, onTestFinished, test } from 'vitest';
import { describeServer, effectSandbox, failureOf, privateCopy, worktreeContext } from './harness.ts';
import { BULK, SERVERS } from './servers.ts';

for (const engine of SERVERS) {
  describeServer(engine, (server) => {
    async function setUp(mode) {
      const source = server.freshName();
      await server.create(source);
      await server.add(source, 'first');
      const before = await server.databases();
      const context = worktreeContext(effectSandbox());
      return {
        source,
        before,
        context,
        copy: privateCopy(server.address(source), server.freshName(), context, mode),
      };
    }

    test('a clone diverges, survives another apply, is reset and goes without a trace', async () => {
      const { source, before, copy } = await setUp();
      expect(await copy.inspect()).toBe(false);
      await copy.apply();
      expect(await copy.inspect()).toBe(true);
      await server.add(copy.name, 'mine');
      await server.add(source, 'second');
      await copy.apply();
      expect(await server.notes(copy.name)).toEqual(['first', 'mine']);

      await copy.reset();
      expect(await server.notes(copy.name)).toEqual(['first', 'second']);
      expect(await copy.inspect()).toBe(true);
      expect(await server.databases()).toHaveLength(before.length + 1);

      await copy.revert();
      await copy.revert();
      expect(await server.databases()).toEqual(before);
      expect(await server.notes(source)).toEqual(['first', 'second']);
      expect(copy.context.notices).toEqual([]);
    });

    test('mode empty gives a database without the data', async () => {
      const { copy } = await setUp('empty');
      await copy.apply();
      expect(await copy.inspect()).toBe(true);
      expect(await server.isEmpty(copy.name)).toBe(true);
    });

    test('a database of the planned name without our mark is neither used, reset nor dropped', async () => {
      const { copy, context } = await setUp();
      await server.create(copy.name);
      await server.add(copy.name, 'theirs');
      await expect(copy.apply()).rejects.toThrow("without this worktree's mark");
      await expect(copy.reset()).rejects.toThrow("without this worktree's mark");
      await copy.revert();
      expect(context.notices).toEqual([{ kind: 'not-ours', subject: copy.name }]);
      expect(await server.notes(copy.name)).toEqual(['theirs']);
    });

    test("another worktree's mark is not ours", async () => {
      const { copy, context } = await setUp();
      await copy.apply();
      await privateCopy(copy.effect.source, copy.name, { ...context, id: 'another' }).revert();
      expect(await copy.inspect()).toBe(true);
    });

    test('a wrong password names the server and the fix, and not the password', async () => {
      const { copy, context } = await setUp();
      const source = { ...copy.effect.source, password: 'wrong-word' };
      const error = await failureOf(privateCopy(source, copy.name, context).apply());
      expect(error.message).toContain(`127.0.0.1:${server.port} refused the login`);
      expect(error.hint).toContain('password');
      expect(error.message + error.hint).not.toContain('wrong-word');
    });

    test('a stopped server blocks teardown only where something was made', async () => {
      const { copy, context } = await setUp();
      const made = await copy.apply();
      const never = privateCopy(copy.effect.source, server.freshName(), context);
      await server.halt();
      try {
        const error = await failureOf(never.apply());
        expect(error.message).toContain(`127.0.0.1:${server.port} is not running`);
        await never.revert(error.partialResult);
        const again = await failureOf(copy.apply({ effect: copy.effect, done: true, result: made }));
        await expect(copy.revert(again.partialResult)).rejects.toThrow('is not running');
      } finally {
        await server.resume();
      }
      expect(await copy.inspect()).toBe(true);
    });

    test('an interrupted clone is not taken for whole, and an interrupted reset keeps the old data', async () => {
      const { source, before, copy, context } = await setUp();
      await server.addBulk(source);
      const interrupted = () => {
        const interruption = new AbortController();
        const { signal } = interruption;
        // PostgreSQL's template copy reports no progress.
        const timer = engine.title === 'PostgreSQL' && setTimeout(() => interruption.abort(), 25);
        onTestFinished(() => clearTimeout(timer));
        return privateCopy(copy.effect.source, copy.name, {
          ...context,
          signal,
          advance: () => interruption.abort(),
        });
      };
      const app = engine.title === 'PostgreSQL' && (await server.connect(source));
      await expect(interrupted().apply()).rejects.toThrow('aborted');
      expect(await copy.inspect()).toBe(false);
      await copy.apply();
      expect(await server.countBulk(copy.name)).toBe(BULK);

      await server.add(copy.name, 'mine');
      await expect(interrupted().reset()).rejects.toThrow('aborted');
      expect(await copy.inspect()).toBe(true);
      expect(await server.notes(copy.name)).toEqual(['first', 'mine']);
      expect(await server.countBulk(copy.name)).toBe(BULK);
      await copy.revert();
      expect(await server.databases()).toEqual(before);
      if (app) await app.end();
    });

    // Every number is a Redis database.
    if (engine.title === 'Redis') return;

    test('a source that does not exist gives an empty database, and says so', async () => {
      const copy = privateCopy(
        server.address('nowhere'),
        server.freshName(),
        worktreeContext(effectSandbox()),
      );
      await copy.apply();
      expect(await copy.inspect()).toBe(true);
      expect(copy.context.notices).toEqual([{ kind: 'source-database-missing', subject: 'nowhere' }]);
      expect(await server.databases()).not.toContain('nowhere');
    });
  });
}
