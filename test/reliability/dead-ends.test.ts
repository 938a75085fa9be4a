import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { CLI, tempRepo } from '../support/sandbox.ts';
import { lacksPostgres, startPostgres } from '../support/servers/postgres.ts';
import { claimsOf } from '../support/snapshot.ts';

const cloneOf = (tree) => new URL(tree.values().DATABASE_URL).pathname.slice(1);

describe.skipIf(lacksPostgres())('databases', () => {
  async function shop() {
    const server = await startPostgres();
    onTestFinished(() => server.stop());
    await server.query('postgres', "create role app login createdb password 'first'");
    await server.query('postgres', 'create database shop owner app');
    const env = (password, name = 'shop') => ({
      '.env': `DATABASE_URL=postgres://app:${password}@127.0.0.1:${server.port}/${name}\n`,
    });
    const repo = tempRepo({}, env('first'));
    return { server, repo, env, tree: await repo.provision('auth') };
  }

  test("after a change of password, every command logs in with the main checkout's present one", async () => {
    const { server, repo, env, tree } = await shop();
    const forgotten = await repo.provision('forgotten');
    await server.query('postgres', "alter role app password 'second'");
    expect((await tree.wt(['up'])).stderr).toContain('refused the login');

    repo.write(env('second'));
    await tree.ok(['db', 'reset']);
    await tree.ok(['up']);
    await repo.ok(['rm', 'auth']);
    repo.git('worktree', 'remove', forgotten.path);
    await repo.ok(['gc']);
    expect(await server.databases()).toEqual(['shop']);
  });

  test('a server that is gone for good blocks nothing under --force, and what stays is named', async () => {
    const { server, repo, tree } = await shop();
    const [stays, forgotten] = [await repo.provision('stays'), await repo.provision('forgotten')];
    const names = [tree, stays, forgotten].map(cloneOf);
    await server.halt();
    repo.git('worktree', 'remove', forgotten.path);

    const commands = [['rm', 'auth'], ['down', stays.path], ['gc']];
    for (const [index, command] of commands.entries()) {
      expect(await repo.wt(command)).toMatchObject({ status: 1, stderr: expect.stringContaining('--force') });
      const { warnings, changes } = await repo.json([...command, '--force']);
      expect(warnings).toContainEqual(expect.objectContaining({ kind: 'given-up', subject: names[index] }));
      expect(changes.map(({ label }) => label)).not.toContain(names[index]);
    }
    await repo.ok(['gc']);
    expect(claimsOf(repo.sandbox)).toEqual({});
    expect(tree.has('.')).toBe(false);
  });

  test("a clone that the main checkout's or a sibling's env file names is kept and named", async () => {
    const { server, repo, env, tree } = await shop();
    const [lent, borrower] = [await repo.provision('lent'), await repo.provision('borrower')];
    const kept = [tree, lent].map(cloneOf);
    borrower.write({ '.env.local': `DB_NAME=${cloneOf(lent)}\r\n# OLD=${cloneOf(borrower)}\r\n` });
    repo.write({ '.env': `${env('first', kept[0])['.env']}# OLD=${cloneOf(borrower)}\n` });

    expect((await tree.wt(['db', 'reset'])).stderr).toContain(`DATABASE_URL in ${repo.file('.env')}`);
    expect((await repo.ok(['rm', 'auth'])).stderr).toContain(`Kept ${kept[0]}, because DATABASE_URL in`);
    expect((await repo.ok(['rm', 'lent'])).stderr).toContain(`Kept ${kept[1]}, because DB_NAME in`);
    await repo.ok(['rm', 'borrower']);
    expect(await server.databases()).toEqual(['shop', ...kept]);
  });

  test('setup runs again on a database that was made afresh, by db reset or by up', async () => {
    const { server, repo } = await shop();
    const migrate = `psql "$DATABASE_URL" -c 'create table migrated ()'`;
    const tree = await repo.commit({ 'worktree.env.yaml': { setup: [migrate] } }).provision('migrating');
    const tables = () => server.query(cloneOf(tree), "select from pg_tables where tablename = 'migrated'");
    expect((await tree.json(['db', 'reset'])).reset).toEqual([cloneOf(tree)]);
    expect([await tables(), (await tree.json(['status'])).worktree.state]).toEqual([[{}], 'ready']);

    await server.query('postgres', `drop database ${cloneOf(tree)}`);
    expect((await tree.json(['up', '--skip', 'setup'])).worktree.state).toBe('partial');
    await tree.ok(['up']);
    expect(await tables()).toEqual([{}]);
    expect((await tree.json(['up'])).changes).toEqual([]);
  });

  test('a database whose variable was commented out and restored is in use again after one up', async () => {
    const { tree } = await shop();
    const text = tree.read('.env');
    const name = cloneOf(tree);
    tree.write({ '.env': `# ${text}` });
    expect((await tree.json(['up'])).warnings).toMatchObject([{ kind: 'unused', subject: name }]);
    await tree.ok(['up']);
    tree.write({ '.env': text });
    expect(await tree.json(['up'])).toMatchObject({
      warnings: [],
      worktree: { databases: { DATABASE_URL: name } },
    });
    expect((await tree.json(['up', '--dry-run'])).changes).toEqual([]);
  });
});

test('a worktree that git has moved is up to date after one up', async () => {
  const repo = tempRepo({}, { '.env': 'PORT=3000\n' });
  const tree = await repo.provision('auth');
  const moved = repo.sandbox.at('moved');
  repo.git('worktree', 'move', tree.path, moved.path);
  await moved.ok(['up']);
  expect((await moved.json(['up', '--dry-run'])).changes).toEqual([]);
  expect(moved.values('.env.worktree').WT_PATH).toBe(moved.path);
});

test.each(['kept.json', 'kept-exclude.json'])(
  'a damaged %s is named, and deleting it leads out',
  async (name) => {
    const repo = tempRepo({}, { '.env': 'PORT=3000\n' });
    const tree = await repo.provision('auth');
    const file = `.git/worktrees/auth/wt-env/${name}`;
    repo.write({ [file]: '{"secret' });
    const { status, stderr } = await tree.wt(['down']);
    expect([status, stderr]).toEqual([1, expect.stringContaining(`${repo.file(file)} is damaged`)]);
    expect(stderr).toContain('Delete it');
    await repo.exec('rm', [file]);
    await tree.ok(['down']);
    expect(claimsOf(repo.sandbox)).toEqual({});
  },
);

test('setup and teardown commands that call wt-env do not wait for the command that runs them', async () => {
  const config =
    "setup: ['wt-env up', 'wt-env run -- touch ../set-up']\nteardown: ['wt-env up', 'touch ../torn-down']";
  const tree = await tempRepo({ 'worktree.env.yaml': config }).provision('auth');
  await tree.ok(['down']);
  expect([tree.has('../set-up'), tree.has('../torn-down'), tree.has('.env.worktree')]).toEqual([
    true,
    true,
    false,
  ]);
});

test('a teardown command that never ends is passed over by --force the next time', async () => {
  const config = "teardown: ['touch ../begun; sleep 1000', 'touch ../second']";
  const tree = await tempRepo({ 'worktree.env.yaml': config }).provision('auth');
  const { child, ended } = tree.start(process.execPath, [CLI, 'down']);
  await vi.waitFor(() => expect(tree.has('../begun')).toBe(true), { timeout: 60_000 });
  child.kill('SIGINT');
  await ended;
  expect((await tree.json(['down', '--force'])).warnings).toMatchObject([{ kind: 'teardown-skipped' }]);
  expect(tree.has('../second')).toBe(true);
});

test('an env file that can no longer be read does not block teardown commands for ever', async () => {
  const repo = tempRepo({ 'worktree.env.yaml': "teardown: ['true']" }, { '.env': 'PORT=3000\n' });
  const tree = await repo.provision('auth');
  tree.write({ '.env': Buffer.from('PORT=3000\n', 'utf16le') });
  expect((await tree.json(['down'])).warnings.map(({ kind }) => kind)).toEqual([
    'teardown-failed',
    'kept-file',
  ]);
  expect(claimsOf(repo.sandbox)).toEqual({});
});

test('down leaves a SQLite clone that has been committed since', async () => {
  const repo = tempRepo(
    { '.gitignore': '.env\n*.db\n' },
    { '.env': 'DATABASE_URL=file:./dev.db\n', 'dev.db': '' },
  );
  const tree = await repo.provision('auth');
  tree.git('add', '--force', 'dev.db');
  await tree.commit().ok(['down']);
  expect(tree.git('status', '--porcelain')).toBe('');
});

test('a SQLite file that is named by its absolute path follows a move at the next run', async () => {
  const repo = tempRepo({ '.gitignore': '.env\n*.db\n' }, { 'dev.db': '' });
  const tree = await repo.write({ '.env': `DATABASE_URL=file:${repo.file('dev.db')}\n` }).provision('auth');
  const moved = repo.sandbox.at('moved');
  repo.git('worktree', 'move', tree.path, moved.path);
  expect((await moved.ok(['run', '--', 'printenv', 'DATABASE_URL'])).stdout).toBe(
    `file:${moved.file('dev.db')}\n`,
  );
  expect(await moved.json(['up'])).toMatchObject({
    warnings: [],
    worktree: { databases: { DATABASE_URL: 'dev.db' } },
  });
});
