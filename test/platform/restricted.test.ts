import { once } from 'node:events';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { isAlive } from '../../src/system/processes/table.ts';
import { asHost, poorPath } from '../hosts/support.ts';
import { lacksMacSide, macSandbox } from '../support/macos.ts';
import { Sandbox } from '../support/sandbox.ts';
import { lacksPostgres, startPostgres } from '../support/servers/postgres.ts';

const kindsOf = (notices) => notices.map(({ kind }) => kind);

describe.skipIf(lacksMacSide())('on macOS', () => {
  const FAILS = '#!/bin/sh\necho "Operation not permitted" >&2\nexit 1\n';

  test.each([
    ['ps is refused', { WT_ENV_TEST_REFUSED: 'ps' }, {}, ['processes-unseen']],
    ['ps fails', {}, { 'bin/ps': FAILS }, ['processes-unseen']],
    ['lsof is missing', { WT_ENV_TEST_MISSING: 'lsof' }, {}, []],
  ])('when %s, every command works, and a daemon is stopped', async (_title, env, programs, warnings) => {
    const sandbox = macSandbox(env).write(programs);
    const setup = ['node -e "setTimeout(() => {}, 6e5)" >/dev/null 2>&1 & echo $! > ~/pid'];
    const repo = sandbox.repository({ 'worktree.env.yaml': { setup } }, { '.env': 'PORT=3000\n' });
    await repo.ok(['new', 'login']);
    const tree = repo.at('../shop.worktrees/login');
    for (const command of ['up', 'status', 'ls', 'doctor']) await tree.ok([command]);
    expect(kindsOf((await repo.json(['rm', 'login'])).warnings)).toEqual(warnings);
    expect(isAlive(Number(sandbox.read('home/pid')))).toBe(false);
  });

  test.skipIf(process.getuid() !== 0)("another user's listener is seen, though lsof omits it", async () => {
    const tree = await macSandbox().repository({}, { '.env': 'PORT=3000\n' }).provision('login');
    const { PORT } = tree.values();
    const listen = `net.createServer().listen(${PORT}, '127.0.0.1', () => console.log(process.setuid(65534)))`;
    await once(tree.start(process.execPath, ['-e', listen]).child.stdout, 'data');
    expect((await tree.json(['status'])).listening).toEqual({ [PORT]: null });
    expect(kindsOf((await tree.json(['down'])).warnings)).toEqual(['stranger-listening']);
  });

  describe.skipIf(lacksPostgres())('where nothing tells who holds the port of a database', () => {
    const BLIND = { env: { WT_ENV_TEST_REFUSED: 'ps lsof netstat' } };
    const postgres = {};
    beforeAll(async () => {
      Object.assign(postgres, await startPostgres());
      await postgres.createDatabase('shop', 'create table items ()');
    });
    afterAll(() => postgres.stop());
    const project = (config) =>
      macSandbox().repository(
        { 'worktree.env.yaml': config },
        { '.env': `DATABASE_URL=${postgres.url('shop')}\n` },
      );

    test('it is named and not cloned, but a clone that exists stays in use and is dropped', async () => {
      const tree = project({}).addWorktree('login');
      expect(kindsOf((await tree.json(['up'], BLIND)).shared)).toEqual(['unverified-database']);
      expect(await postgres.databases()).toEqual(['shop']);
      const clone = (await tree.json(['up'])).worktree.databases.DATABASE_URL;
      expect((await tree.json(['up'], BLIND)).shared).toEqual([]);
      expect(tree.values().DATABASE_URL).toBe(postgres.url(clone));
      await tree.ok(['down'], BLIND);
      expect(await postgres.databases()).toEqual(['shop']);
    });

    test('`clone` in the config has it cloned', async () => {
      const tree = project({ databases: { DATABASE_URL: 'clone' } }).addWorktree('login');
      const clone = (await tree.json(['up'], BLIND)).worktree.databases.DATABASE_URL;
      expect(await postgres.databases()).toEqual(['shop', clone]);
      await tree.ok(['down'], BLIND);
    });
  });
});

test("a hook with a bare PATH runs the user's programs, not the system's older ones or the main checkout's", async () => {
  const prints = (text) => `#!/bin/sh\necho ${text} >> "$HOME/ran"\n`;
  const sandbox = new Sandbox().write({
    'bin/bundle': prints('current'),
    'system/bundle': prints('old'),
    'system/python': prints('system'),
  });
  const repo = sandbox.repository(
    { 'worktree.env.yaml': { setup: ['bundle', 'python'] } },
    { '.venv/bin/python': prints('main') },
  );
  const PATH = [repo.file('.venv/bin'), sandbox.file('bin')].join(':');
  await repo.ok(['hook', 'install', 'git'], { env: { PATH: `${PATH}:${poorPath(sandbox)}` } });
  await asHost(repo, 'git worktree add ../login', { PATH: `${sandbox.file('system')}:/usr/bin:/bin` });
  expect(sandbox.read('home/ran')).toBe('current\nsystem\n');
});
