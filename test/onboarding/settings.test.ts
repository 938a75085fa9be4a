import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { tempRepo } from '../support/sandbox.ts';
import { lacksPostgres, startPostgres } from '../support/servers/postgres.ts';
import { applyEdit, exported, node, PRINT_ARGUMENTS } from './projects.ts';

const ofKind = (notices, wanted) => notices.filter(({ kind }) => kind === wanted);

const NO_REDIRECT = { 'worktree.env.yaml': 'redirect: false\n' };

describe('a pinned port, without the redirect', () => {
  /** Types the start command that `up` printed, and gives the port that the server was last told. */
  async function portOfStart(tree, command) {
    const { stdout, stderr } = await tree.exec('sh', ['-c', command]);
    return Number(stdout.match(/^arguments: .*?(\d+)\D*$/m)?.[1] ?? stderr);
  }

  test.each([
    ['a Next.js script', { ...node('next dev -p 3000'), 'tools/next': PRINT_ARGUMENTS }, 'package.json'],
    [
      'a script that runs more after Vite',
      { ...node('vite --port=3000 && true'), 'tools/vite': PRINT_ARGUMENTS },
      'package.json',
    ],
    ['a plain script', { ...node('PORT=3000 sh serve'), serve: 'echo arguments: $PORT' }, 'package.json'],
    [
      'Procfile.dev',
      { 'Procfile.dev': 'web: bin/rails server -p 3000\n', 'bin/rails': PRINT_ARGUMENTS, 'config.ru': '' },
      'Procfile.dev',
    ],
  ])('in %s: up names it, its start command works, and so does its edit', async (_name, files, file) => {
    const tree = tempRepo({ ...files, ...NO_REDIRECT }).addWorktree('auth');
    tree.sandbox.env.PATH = `${tree.file('tools')}:${tree.sandbox.env.PATH}`;
    const { warnings, worktree } = await tree.json(['up']);
    const [{ subject, detail, command, edit }] = ofKind(warnings, 'port-ignored');
    expect([subject, detail]).toEqual([file, '3000']);
    expect(await portOfStart(tree, command)).toBe(worktree.ports.PORT);
    expect((await tree.ok(['up'])).stderr).toContain(`run: ${command}\n`);

    applyEdit(tree, edit);
    expect((await tree.json(['up'])).warnings).toEqual([]);
    const usual = file === 'package.json' ? 'npm run dev' : `sh -c '${tree.read(file).slice(5)}'`;
    expect(await portOfStart(tree, `wt-env run -- ${usual}`)).toBe(worktree.ports.PORT);
  });

  test("in the server's source: the edit makes it listen on the worktree's port", async () => {
    const server =
      "const server = { listen: (port) => console.log('arguments:', port) };\nserver.listen(4000);\n";
    const tree = tempRepo({
      ...node('node src/server.js'),
      'src/server.js': server,
      ...NO_REDIRECT,
    }).addWorktree('auth');
    const before = await tree.json(['up']);
    const [notice] = before.warnings;
    expect(before.worktree.urls).toEqual([]);
    expect(notice).toMatchObject({ kind: 'port-ignored', subject: 'src/server.js', detail: '4000' });
    expect(notice.command).toBeUndefined();
    applyEdit(tree, notice.edit);
    const { warnings, worktree, start } = await tree.json(['up']);
    expect(warnings).toEqual([]);
    expect(await portOfStart(tree, start[0])).toBe(worktree.ports.PORT);
  });

  test("a container's published port in the script is not the server's", async () => {
    const repo = tempRepo(node('docker run -d -p 5432:5432 postgres && next dev'));
    expect(await repo.json(['init'])).toMatchObject({ detected: { ports: { PORT: 3000 } }, warnings: [] });
  });

  test.each([
    [['npm', 'run', 'dev'], '--port PORT --strictPort'],
    [['npm', 'run', '-s', 'dev', '--', '--host'], '--host --port PORT --strictPort'],
    [['npm', 'run', 'dev', '--', '--port', '9'], '--port 9'],
    [['npm', 'run', 'build'], 'build'],
  ])('run gives Vite its port only where it should: %j', async (command, expected) => {
    const files = {
      'package.json': { scripts: { dev: 'vite', build: 'vite build' } },
      'tools/vite': PRINT_ARGUMENTS,
    };
    const tree = await tempRepo(files).provision('auth');
    tree.sandbox.env.PATH = `${tree.file('tools')}:${tree.sandbox.env.PATH}`;
    const { stdout } = await tree.ok(['run', '--', ...command]);
    expect(stdout).toContain(`arguments: ${expected.replace('PORT', tree.values('.env.worktree').PORT)}\n`);
  });
});

test("a proxy target that is a variable's default follows the API's port", async () => {
  const tree = await tempRepo({
    'web/package.json': { scripts: { dev: 'vite' } },
    'web/vite.config.js':
      "export default { server: { proxy: { '/api': process.env.PROXY_URL ?? 'http://localhost:4000' } } };\n",
    'api/package.json': { scripts: { dev: 'node index.js' } },
    'api/index.js': 'app.listen(process.env.PORT || 4000);\n',
  }).provision('auth');
  const { PORT } = await exported(tree.at('api'));
  expect((await exported(tree.at('web'))).PROXY_URL).toBe(`http://localhost:${PORT}`);
});

test.each([
  [
    'Django',
    'db.sqlite3',
    {
      'shop/settings.py':
        "DATABASES = {'default': {'ENGINE': 'django.db.backends.sqlite3', 'NAME': os.path.join(BASE_DIR, 'db.sqlite3')}}\n",
    },
  ],
  [
    'Rails',
    'storage/development.sqlite3',
    {
      'config/database.yml':
        'default: &default\n  adapter: sqlite3\ndevelopment:\n  <<: *default\n  database: storage/development.sqlite3\n',
    },
  ],
  [
    'Laravel',
    'database/database.sqlite',
    {
      'config/database.php':
        "<?php return ['database' => env('DB_DATABASE', database_path('database.sqlite'))];",
    },
  ],
])("%s's SQLite file, which no env file names, is cloned", async (_name, path, files) => {
  const { default: Database } = await import('libsql');
  const repo = tempRepo({ ...files, '.gitignore': '*.sqlite*\n' }, { [path]: '' });
  new Database(repo.file(path)).exec("create table notes as select 'first' as text");
  const tree = repo.addWorktree('auth');
  expect((await tree.json(['up'])).shared).toEqual([]);
  expect(new Database(tree.file(path)).prepare('select text from notes').all()).toEqual([{ text: 'first' }]);
});

describe.skipIf(lacksPostgres())('a database that a tracked file names', () => {
  let server: Awaited<ReturnType<typeof startPostgres>>;
  beforeAll(async () => {
    server = await startPostgres();
    for (const name of ['shop', 'shop_test', 'testing'])
      await server.createDatabase(name, `create table origin as select '${name}' as name`);
  });
  afterAll(() => server.stop());

  async function expectCloneOf(source, name) {
    expect(name).toMatch(new RegExp(`^${source}_auth_`));
    expect(await server.query(name, 'select name from origin')).toEqual([{ name: source }]);
  }

  test("Rails's database.yml without the redirect: both are reported as shared, and after the edits are isolated and apart", async () => {
    const { host, port, user, password } = server.address('');
    const tree = tempRepo({
      ...NO_REDIRECT,
      'config/database.yml': `default: &default\n  adapter: postgresql\n  host: ${host}\n  port: <%= ENV.fetch("DB_PORT") { ${port} } %>\n  username: ${user}\n  password: "${password}"\n\ndevelopment:\n  <<: *default\n  database: shop # ours\n\ntest:\n  <<: *default\n  database: shop_test\n\nproduction:\n  database: live\n`,
    }).addWorktree('auth');
    const { shared } = await tree.json(['up']);
    expect(ofKind(shared, 'database-in-code').map(({ subject }) => subject)).toEqual(['shop', 'shop_test']);
    for (const { edit } of shared) applyEdit(tree, edit);
    await tree.ok(['up']);
    const { DEV_DB_NAME, TEST_DB_NAME } = await exported(tree);
    await expectCloneOf('shop', DEV_DB_NAME);
    await expectCloneOf('shop_test', TEST_DB_NAME);
  });

  test("Django's settings without the redirect: it is reported as shared, and after the edit is cloned", async () => {
    const { host, port, user, password } = server.address('');
    const tree = tempRepo({
      ...NO_REDIRECT,
      'shop/settings.py': `DATABASES = {\n    "default": {\n        "ENGINE": "django.db.backends.postgresql",\n        "TEST": {"NAME": "other"},\n        "NAME": "shop",  # ours\n        "USER": "${user}", "PASSWORD": os.getenv("DB_PASS", "${password}"),\n        "HOST": "${host}",\n        "PORT": ${port},\n    }\n}\n`,
    }).addWorktree('auth');
    const { shared } = await tree.json(['up']);
    expect(shared).toMatchObject([{ kind: 'database-in-code', subject: 'shop' }]);
    applyEdit(tree, shared[0].edit);
    await tree.ok(['up']);
    await expectCloneOf('shop', (await exported(tree)).DB_NAME);
  });

  test.each(['dj_database_url.config(default="URL")', 'env.db("DATABASE_URL", default="URL")'])(
    '%s needs no edit',
    async (call) => {
      const settings = `DATABASES = {"default": ${call.replace('"URL"', `"${server.url('shop')}"`)}}\n`;
      const tree = await tempRepo({ 'config/settings/base.py': settings }).provision('auth');
      await expectCloneOf('shop', (await exported(tree)).DATABASE_URL.split('/').at(-1));
    },
  );

  test('phpunit.xml: tests under run do not get the development clone', async () => {
    const { host, port, user, password } = server.address('');
    const tree = await tempRepo(
      {
        'phpunit.xml': '<phpunit><php><env name="DB_DATABASE" value="testing"/></php></phpunit>',
        // Like PHPUnit's, its setting gives way to an exported variable.
        'bin/phpunit': '#!/bin/sh\nprintf %s "${DB_DATABASE:-testing}"\n',
      },
      {
        '.env': `DB_CONNECTION=pgsql\nDB_HOST=${host}\nDB_PORT=${port}\nDB_USERNAME=${user}\nDB_PASSWORD=${password}\nDB_DATABASE=shop\n`,
      },
    ).provision('auth');
    await expectCloneOf('shop', tree.values().DB_DATABASE);
    await expectCloneOf('testing', (await tree.ok(['run', '--', 'bin/phpunit'])).stdout);
    // A shell that run starts may run the tests later.
    expect((await exported(tree)).DB_DATABASE).toBeUndefined();
  });

  test("a tracked .env: the summary says that plain commands reach the main checkout's, and what to type", async () => {
    const tree = tempRepo({
      ...node('node --env-file=.env -p process.env.DATABASE_URL'),
      '.gitignore': '',
      '.env': `DATABASE_URL=${server.url('shop')}\n`,
    }).addWorktree('auth');
    const { stderr } = await tree.ok(['up']);
    const [, command] = stderr.match(/DATABASE_URL: .*plain commands reach the main checkout's\n +run: (.*)/);
    await expectCloneOf('shop', (await tree.exec('sh', ['-c', command])).stdout.trim().split('/').at(-1));
    expect(tree.git('status', '--porcelain')).toBe('');
  });
});
