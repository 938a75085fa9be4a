import { spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { lacks } from '../support/programs.ts';
import { CLI, tempRepo } from '../support/sandbox.ts';
import { lacksPostgres, postgresBin, startPostgres } from '../support/servers/postgres.ts';
import { describeServer } from './harness.ts';

const mayMount = spawnSync('unshare', ['--mount', 'mount', '-t', 'tmpfs', 'none', tmpdir()]).status === 0;
const NEWER = process.env.WT_ENV_TEST_NEW_POSTGRES_BIN;
const lacksNewer = () =>
  lacks(
    NEWER && existsSync(NEWER),
    'PostgreSQL 18 (conda-forge: postgresql) and name its bin in WT_ENV_TEST_NEW_POSTGRES_BIN',
  );
const lacksAny = () => lacksPostgres() || lacks(mayMount, 'a system on which the tests may mount');

describeServer({ title: 'a source that is in use', lacks: lacksAny, start: startPostgres }, (server) => {
  const BODY = 'SET transaction_timeout = 0;';

  /** Runs `up` where one file stands in for another, and gives the notes of the clone. */
  async function cloneWith(tree, [replacement, original], env) {
    const script = 'mount --bind "$1" "$2" && shift 2 && exec "$@"';
    const args = ['--mount', 'sh', '-c', script, 'sh', replacement, original, process.execPath, CLI, 'up'];
    const { status, stderr } = await tree.exec('unshare', args, { env });
    expect(status, stderr).toBe(0);
    return server.query(new URL(tree.values().DATABASE_URL).pathname.slice(1), 'table notes');
  }

  async function busyProject(source, host = '127.0.0.1') {
    await server.createDatabase(
      source,
      `create table notes as select '${BODY}' as body; select lo_create(1)`,
    );
    const app = await server.connect(source);
    onTestFinished(() => app.end());
    const url = server.url(source).replace('127.0.0.1', host);
    return tempRepo({}, { '.env': `DATABASE_URL=${url}\n` }).addWorktree('auth');
  }

  test.skipIf(lacksNewer())(
    "is dumped by Homebrew's libpq, which is newer than the server and not on the PATH",
    async () => {
      const tree = await busyProject('brewed');
      const brew = tree.sandbox.at('brew');
      mkdirSync(brew.file('opt/libpq'), { recursive: true });
      symlinkSync(NEWER, brew.file('opt/libpq/bin'));
      const hidden = ['/dev/null', join(postgresBin, 'pg_dump')];
      expect(await cloneWith(tree, hidden, { HOMEBREW_PREFIX: brew.path })).toEqual([{ body: BODY }]);
    },
  );

  test('is dumped from the server that Node reaches, when localhost stands for two', async () => {
    const other = await startPostgres({ host: '::1', port: server.port });
    onTestFinished(other.stop);
    await other.createDatabase('twice', "create table notes as select 'wrong' as body");
    const tree = await busyProject('twice', 'localhost');
    const hosts = tree.sandbox.write({ hosts: '::1 localhost\n127.0.0.1 localhost\n' }).file('hosts');
    const env = { NODE_OPTIONS: '--dns-result-order=ipv4first' };
    expect(await cloneWith(tree, [hosts, '/etc/hosts'], env)).toEqual([{ body: BODY }]);
    expect(await other.databases()).toEqual(['twice']);
  });
});
