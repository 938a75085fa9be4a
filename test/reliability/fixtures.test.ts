import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { KINDS } from '../../src/features/index.ts';
import { JOURNAL_FORMAT } from '../../src/journal/format.ts';
import { lacksCompose } from '../support/compose.ts';
import { sendTo } from '../support/servers/redis.ts';
import { expectReclaimed, FIXTURES, loadFixture, VERSIONS, writeFixture } from './support/fixture.ts';
import { lacksServers, useServers } from './support/scenes.ts';
import { serverStage } from './support/server-stage.ts';

test('the present journal format and every kind of effect have a fixture (test/fixtures/write-state)', () => {
  const journals = readdirSync(FIXTURES, { recursive: true })
    .filter((path) => path.endsWith('journal.jsonl.txt'))
    .map((path) => readFileSync(join(FIXTURES, path), 'utf8'))
    .filter((text) => text.startsWith(`{"format":${JOURNAL_FORMAT},`))
    .join('');
  expect(Object.keys(KINDS).filter((kind) => !journals.includes(`{"begin":{"kind":"${kind}"`))).toEqual([]);
});

describe.skipIf(lacksServers())('the state that is left by', () => {
  const servers = useServers();
  const load = async (folder) => loadFixture(folder, await serverStage(servers));

  async function expectTornDown({ sandbox, repo, tree, look, before }) {
    const { DATABASE_URL } = tree.values('.env.local');
    const [listed] = (await repo.json(['ls'])).worktrees;
    expect(listed).toMatchObject({ name: 'login', ports: { PORT: Number(tree.values().PORT) } });
    expect((await tree.ok(['env'])).stdout).toContain(`DATABASE_URL=${DATABASE_URL}\n`);
    expect((await tree.json(['down'])).warnings).toEqual([]);
    expect(sandbox.read('home/torn-down')).toBe(`${DATABASE_URL}\n`);
    expect(await look()).toEqual(before);
  }

  describe.each(VERSIONS)('version %s', (version) => {
    const folder = join(FIXTURES, version, 'servers');
    test('is read, and taken down', async () => expectTornDown(await load(folder)));
    test('is reclaimed once its worktree is gone', async () => expectReclaimed(await load(folder)));
  });

  test('version 0.1.0 keeps its numbered Redis database, with the data, until down', async () => {
    const { sandbox, tree } = await load(join(FIXTURES, '0.1.0/servers'));
    const { REDIS_URL } = tree.values('.env.local');
    await sendTo(REDIS_URL, 'SET', 'cart', 'mine');
    await tree.ok(['up', '--only', 'ports,databases,env']);
    expect(tree.values('.env.local').REDIS_URL).toBe(REDIS_URL);
    expect([await sendTo(REDIS_URL, 'GET', 'cart'), await sandbox.redisServers()]).toEqual(['mine', []]);
    await tree.ok(['down']);
    expect(await servers.redis.databases()).toEqual(['0']);
  });

  test("version 0.1.0 takes the main checkout's changes, with its own values and edits kept", async () => {
    const { repo, tree } = await load(join(FIXTURES, '0.1.0/servers'));
    const up = () => tree.json(['up', '--only', 'files,ports,databases,env']);
    const [before, local] = [tree.values('.env'), tree.values('.env.local')];
    const inMain = repo.read('.env');
    repo.write({ '.env': `${inMain}KEY=1\nMINE=1\n` });
    await up();
    expect(tree.values('.env')).toEqual({ ...before, KEY: '1', MINE: '1' });

    tree.write({ '.env': tree.read('.env').replace('MINE=1', 'MINE=2') });
    repo.write({
      '.env': `${inMain}KEY=2\nMINE=1\nAPP_URL=http://localhost:3000\n`,
    });
    await up();
    expect(tree.values('.env')).toEqual({
      ...before,
      KEY: '2',
      MINE: '2',
      APP_URL: `http://localhost:${before.PORT}`,
    });
    expect(tree.values('.env.local')).toEqual(local);
    await tree.ok(['down']);
  });

  test.skipIf(lacksCompose())('this version makes a fixture, with no path of this machine in it', async () =>
    expectTornDown(await load(await writeFixture('servers', await serverStage(servers)))),
  );
});
