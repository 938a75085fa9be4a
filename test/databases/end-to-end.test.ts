import { expect, test } from 'vitest';
import { tempRepo } from '../support/sandbox.ts';
import { describeServer } from './harness.ts';
import { SERVERS } from './servers.ts';

// Redis is a server of the worktree's own, and has its tests in redis-server.test.ts.
for (const engine of SERVERS.filter(({ title }) => title !== 'Redis')) {
  describeServer(engine, (server) => {
    async function setUp() {
      const source = server.freshName();
      await server.create(source);
      await server.add(source, 'first');
      const repo = tempRepo({}, { '.env': `${server.variable}=${server.url(source)}\n` });
      const tree = repo.addWorktree('auth');
      const privateName = () => new URL(tree.values()[server.variable]).pathname.slice(1);
      return { source, repo, tree, privateName, before: await server.databases() };
    }

    test('up clones, a second up keeps the data, db reset clones afresh and down drops', async () => {
      const { source, tree, privateName, before } = await setUp();
      await tree.ok(['up']);
      const name = privateName();
      await server.add(name, 'mine');
      await server.add(source, 'second');
      await tree.ok(['up']);
      expect(await server.notes(name)).toEqual(['first', 'mine']);
      await tree.ok(['db', 'reset']);
      expect(await server.notes(name)).toEqual(['first', 'second']);
      await tree.ok(['down']);
      expect(await server.databases()).toEqual(before);
      expect(await server.notes(source)).toEqual(['first', 'second']);
    });

    test("db reset --from takes another worktree's data, and keeps its own when that has none", async () => {
      const { source, repo, tree, privateName } = await setUp();
      await tree.ok(['up']);
      await server.add(privateName(), 'mine');
      const other = repo.addWorktree('other');
      const refused = await tree.wt(['db', 'reset', '--from', 'other']);
      expect([refused.status, refused.stderr]).toEqual([1, expect.stringContaining('other has no data')]);
      expect(await server.notes(privateName())).toEqual(['first', 'mine']);

      const theirs = (await other.json(['up'])).worktree.databases[server.variable];
      await server.add(theirs, 'theirs');
      expect(await tree.json(['db', 'reset', '--from', 'other'])).toMatchObject({ from: 'other' });
      await other.ok(['down']);
      expect(await server.notes(privateName())).toEqual(['first', 'theirs']);
      await tree.ok(['db', 'reset', '--from', 'main']);
      expect([await server.notes(privateName()), await server.notes(source)]).toEqual([['first'], ['first']]);
      await tree.ok(['down']);
    });

    test('with the server down, up fails, the env files leave the source, and the next up finishes', async () => {
      const { source, tree, privateName } = await setUp();
      await server.halt();
      const { status, stdout, stderr } = await tree.wt(['up']).finally(server.resume);
      expect(status).toBe(1);
      expect(stderr).toContain(`127.0.0.1:${server.port} is not running`);
      expect(stdout + stderr).not.toContain('s3cret');
      const early = tree.values()[server.variable];
      expect(early).not.toBe(server.url(source));
      await tree.ok(['up']);
      expect(tree.values()[server.variable]).toBe(early);
      expect(await server.notes(privateName())).toEqual(['first']);
      expect(privateName()).not.toBe(source);
    });
  });
}
