import { spawnSync } from 'node:child_process';
import { chmodSync, existsSync, mkdtempSync, readdirSync, readFileSync, rmSync, statSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { findProgram, lacks } from '../support/programs.ts';
import { PROJECT, tempRepo } from '../support/sandbox.ts';
import { lacksRedis, sendTo, startRedis } from '../support/servers/redis.ts';

const valkey = findProgram('valkey-server', [process.env.WT_ENV_TEST_VALKEY_BIN ?? []].flat());
const CLIENT = join(PROJECT, 'node_modules/@redis/client');
const mayUnshare = spawnSync('unshare', ['--net', '--mount', 'ip', 'link', 'set', 'lo', 'up']).status === 0;
const lacksNamespaces = () => lacks(mayUnshare, 'unshare and iproute2, and run as root');

async function source(settings, program) {
  const server = await startRedis(settings, program);
  onTestFinished(() => server.stop());
  return server;
}

const foldersOf = ({ state }) => (existsSync(join(state, 'redis')) ? readdirSync(join(state, 'redis')) : []);

async function crash(sandbox, url) {
  for (const pid of await sandbox.redisServers()) process.kill(pid, 'SIGKILL');
  await vi.waitFor(async () => expect(await sandbox.redisServers()).toEqual([]), { timeout: 60_000 });
  // The last of its threads may still hold its files.
  const isLocked = (folder) =>
    spawnSync('grep', [
      '-q',
      `:${statSync(join(sandbox.state, 'redis', folder, 'alive')).ino} `,
      '/proc/locks',
    ]).status === 0;
  await vi.waitFor(() => expect(foldersOf(sandbox).some(isLocked)).toBe(false), { timeout: 60_000 });
  await expect(sendTo(url, 'PING')).rejects.toThrow();
}

describe.skipIf(lacksRedis())("a worktree's own Redis", () => {
  test("db reset --from copies another worktree's keys only when the variable is named", async () => {
    const main = await source([]);
    const repo = tempRepo({}, { '.env': `REDIS_URL=${main.url(2)}\n` });
    const [mine, theirs] = [await repo.provision('mine'), await repo.provision('theirs')];
    await sendTo(mine.values().REDIS_URL, 'SET', 'mine', '');
    await sendTo(theirs.values().REDIS_URL, 'SET', 'theirs', '');
    await mine.ok(['db', 'reset', '--from', 'theirs']);
    expect(await sendTo(mine.values().REDIS_URL, 'KEYS', '*')).toEqual([]);
    await mine.ok(['db', 'reset', 'REDIS_URL', '--from', 'theirs']);
    expect(await sendTo(mine.values().REDIS_URL, 'KEYS', '*')).toEqual(['theirs']);
  });

  test("no job, message or FLUSHALL crosses over, and rm leaves the source's other keys", async () => {
    const main = await source(['--databases', '20', '--maxmemory', '90mb']);
    await main.send(0, 'RPUSH', 'queue', 'queued before new');
    const repo = tempRepo({}, { '.env': `REDIS_URL=${main.url(0)}\nCACHE_URL=${main.url(3)}\n` });
    const { sandbox } = repo;
    const planned = await repo.addWorktree('dry').json(['up', '--dry-run']);
    expect(planned.changes).toContainEqual(expect.objectContaining({ kind: 'redis-server' }));
    expect(foldersOf(sandbox)).toEqual([]);

    const tree = sandbox.at('shop.worktrees/auth');
    const { stderr } = await repo.ok(['new', 'auth']);
    const { REDIS_URL, CACHE_URL } = tree.values();
    const { port } = new URL(REDIS_URL);
    expect([REDIS_URL, CACHE_URL]).toEqual([0, 3].map((number) => main.url(number).replace(main.port, port)));
    expect(stderr).toMatch(new RegExp(`REDIS_URL +localhost:${port}`));
    expect(await sendTo(REDIS_URL, 'DBSIZE')).toBe(0);
    await expect(sendTo(`redis://127.0.0.1:${port}`, 'DBSIZE')).rejects.toThrow('NOAUTH');
    const setting = async (name) => (await sendTo(REDIS_URL, 'CONFIG', 'GET', name))[1];
    expect(await setting('bind')).toMatch(/^127\.0\.0\.1( ::1)?$/);
    expect([await setting('maxmemory'), await setting('databases')]).toEqual(['0', '20']);
    expect(await setting('dir')).toContain(sandbox.state);

    const subscriber = await main.connect(0);
    await subscriber.subscribe('events', () => {});
    expect(await sendTo(REDIS_URL, 'PUBLISH', 'events', 'hello')).toBe(0);
    subscriber.destroy();
    await sendTo(REDIS_URL, 'FLUSHALL');
    await main.send(15, 'SET', "another project's", '1');
    expect((await tree.json(['up'])).changes).toEqual([]);
    expect((await tree.ok(['status'])).stdout).toMatch(new RegExp(`CACHE_URL +localhost:${port} +ok`));

    expect((await repo.json(['rm', 'auth'])).warnings).toEqual([]);
    expect([await sandbox.redisServers(), foldersOf(sandbox)]).toEqual([[], []]);
    expect(await main.databases()).toEqual(['0', '15']);
    expect(await main.send(0, 'FUNCTION', 'LIST')).toEqual([]);
  });

  test('a sixteenth worktree gets one too', async () => {
    const repo = tempRepo({}, { '.env': `REDIS_URL=${(await source()).url(0)}\n` });
    const trees = await Promise.all(Array.from({ length: 16 }, (_, index) => repo.provision(`tree${index}`)));
    for (const tree of trees) expect(await sendTo(tree.values().REDIS_URL, 'INCR', 'visits')).toBe(1);
  });

  test('up, run and the hook start it again with its data, and without the source', async () => {
    const main = await source();
    const repo = tempRepo(
      {},
      { '.env': `REDIS_HOST=127.0.0.1\nREDIS_PORT=${main.port}\nREDIS_PASSWORD=redis-s3cret\n` },
    );
    const { sandbox } = repo;
    const tree = await repo.provision('auth');
    const url = main.url(0).replace(main.port, tree.values().REDIS_PORT);
    await sendTo(url, 'SET', 'mine', '1');
    await main.crash();
    const input = JSON.stringify({ hook_event_name: 'SessionStart', cwd: tree.path, source: 'startup' });
    // The server must not keep a pipe open that the command has inherited.
    const withPipe = 'exec 20>&1 && wt-env run -- true';
    for (const start of [
      () => tree.ok(['up']),
      () => tree.exec('bash', ['-c', withPipe]),
      () => tree.ok(['hook', 'run', 'claude'], { input }),
    ]) {
      await crash(sandbox, url);
      await start();
      expect(await sendTo(url, 'GET', 'mine')).toBe('1');
    }

    await crash(sandbox, url);
    expect((await tree.json(['status'])).checks).toContainEqual(
      expect.objectContaining({ kind: 'redis-server', state: 'missing' }),
    );
    const stranger = createServer((socket) => socket.destroy()).listen(
      Number(tree.values().REDIS_PORT),
      '127.0.0.1',
    );
    expect((await tree.ok(['run', '--', 'true'])).stderr).toContain('is not running');
    expect(await tree.wt(['up'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('already in use'),
    });
    await new Promise((resolve) => stranger.close(resolve));
    await tree.ok(['up']);

    repo.write({ '.env': repo.read('.env').replace('redis-s3cret', "'n\"e w'") });
    tree.write({ '.env': tree.read('.env').replace('redis-s3cret', "'n\"e w'") });
    await tree.ok(['up']);
    expect(await sendTo(url.replace('redis-s3cret', 'n%22e%20w'), 'GET', 'mine')).toBe('1');

    await crash(sandbox, url);
    sandbox.write({
      [`state/wt-env/redis/${foldersOf(sandbox)}/appendonlydir/appendonly.aof.1.incr.aof`]: 'damaged\n',
    });
    expect(await tree.wt(['up'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('wt-env db reset'),
    });
    await tree.ok(['db', 'reset']);
    expect(await sandbox.redisServers()).not.toEqual([]);

    // With its folder lost, the process is still known by its working directory.
    rmSync(join(sandbox.state, 'redis'), { recursive: true });
    repo.git('worktree', 'remove', '--force', tree.path);
    await repo.ok(['gc']);
    expect(await sandbox.redisServers()).toEqual([]);
  });

  test('`clone` copies the named database, and db reset takes one variable or all', async () => {
    const main = await source();
    const binary = Buffer.from([0, 255, 254]);
    await main.send(1, 'SET', binary, binary, 'EX', '100000');
    await main.send(0, 'RPUSH', 'queue', 'job');
    const repo = tempRepo(
      { 'worktree.env.yaml': { databases: { CACHE_URL: 'clone' } } },
      { '.env': `QUEUE_URL=${main.url(0)}\nCACHE_URL=${main.url(1)}\n` },
    );
    const tree = repo.addWorktree('auth');
    await main.halt();
    expect(await tree.wt(['up'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`${main.port} is not running`),
    });
    await main.resume();
    await tree.ok(['up']);
    const { QUEUE_URL, CACHE_URL } = tree.values();
    const sizes = () => Promise.all([QUEUE_URL, CACHE_URL].map((url) => sendTo(url, 'DBSIZE')));
    expect(await sizes()).toEqual([0, 1]);
    expect(await sendTo(CACHE_URL, 'TTL', binary)).toBeGreaterThan(1000);
    expect(await sendTo(CACHE_URL, 'STRLEN', binary)).toBe(3);
    for (const url of [QUEUE_URL, CACHE_URL]) await sendTo(url, 'SET', 'mine', '1');
    await tree.ok(['db', 'reset', 'CACHE_URL']);
    expect(await sizes()).toEqual([1, 1]);
    await tree.ok(['db', 'reset']);
    expect(await sizes()).toEqual([0, 1]);
  });

  test("a port in a client's options gets a server too, with their password", async () => {
    const main = await source();
    const { password } = new URL(main.url(0));
    const tree = await tempRepo({
      'worker.cjs': `const Redis = require(${JSON.stringify(CLIENT)});
        const client = Redis.createClient({ socket: { host: '127.0.0.1', port: ${main.port} }, password: '${password}' });
        client.connect().then(() => client.incr('jobs')).then(console.log).then(() => client.close());`,
    }).provision('auth');
    await main.send(0, 'SET', 'jobs', '7');
    expect((await tree.ok(['run', '--', 'node', 'worker.cjs'])).stdout).toBe('1\n');
    expect(await main.send(0, 'GET', 'jobs')).toBe('7');
  });

  test('literal URLs in the code follow, by their variable or by the redirect, also after an up under run', async () => {
    const [queue, cache, shell] = await Promise.all([source(), source(), source()]);
    const repo = tempRepo({
      'scripts/job.cjs': `const { createClient } = require(${JSON.stringify(CLIENT)});
        const queue = createClient({ url: '${queue.url(1)}' });
        queue.connect().then(() => queue.rPush('queue', 'job')).then(() => queue.destroy());`,
      'main.go': `url := getEnv("CACHE_URL", "${cache.url(2)}")`,
    });
    const { sandbox } = repo;
    const tree = repo.addWorktree('auth');
    const { shared, worktree } = await tree.json(['up'], { env: { EVENTS_URL: shell.url(0) } });
    expect([shared, Object.keys(worktree.databases).sort()]).toEqual([
      [],
      ['CACHE_URL', 'EVENTS_URL', 'REDIS_URL'],
    ]);
    const again = JSON.parse((await tree.ok(['run', '--', 'wt-env', 'up', '--json'])).stdout);
    expect([again.warnings, again.worktree.databases]).toEqual([[], worktree.databases]);
    await tree.ok(['run', '--', 'node', 'scripts/job.cjs']);
    const { REDIS_URL, CACHE_URL } = tree.values('.env.worktree');
    expect([await sendTo(REDIS_URL, 'LLEN', 'queue'), await queue.databases()]).toEqual([1, []]);
    expect(CACHE_URL).toBe(
      cache.url(2).replace(`:${cache.port}`, worktree.databases.CACHE_URL.match(/:\d+/)),
    );
    await tree.ok(['down']);
    expect(await sandbox.redisServers()).toEqual([]);
  });

  test.skipIf(
    lacks(valkey, 'Valkey (conda-forge: valkey-server)') || lacks(findProgram('cc'), 'a C compiler'),
  )(
    "it has the source's program, modules and ACL user, though the source is reached by its socket",
    async () => {
      const repo = tempRepo();
      const { sandbox } = repo;
      // The source runs as another user.
      const folder = mkdtempSync(join(tmpdir(), 'wt-module-'));
      onTestFinished(() => rmSync(folder, { recursive: true }));
      chmodSync(folder, 0o777);
      const [module, socket] = [join(folder, 'my module.so'), join(folder, 's.sock')];
      const code = `int RedisModule_OnLoad(void **context) {
        void (*name)(void *, const char *, int, int);
        ((int (*)(const char *, void *))*context)("RedisModule_SetModuleAttribs", &name);
        name(context, "probe", 1, 1);
        return 0;
      }`;
      await sandbox.exec('cc', ['-shared', '-fPIC', '-xc', '-o', module, '-'], { input: code });
      const user = ['--user', 'app', 'on', '>app-s3cret', '~*', '&*', '+@all'];
      await source(['--unixsocket', socket, '--loadmodule', module, 'size', '3', ...user], valkey);
      const tree = await repo
        .write({ '.env': `REDIS_URL=redis+unix://app:app-s3cret@${socket}?db=2\n` })
        .provision('auth');
      const { REDIS_URL } = tree.values();
      expect(REDIS_URL).toMatch(/^redis:\/\/app:app-s3cret@127\.0\.0\.1:\d+\/2$/);
      expect(await sendTo(REDIS_URL, 'INFO', 'server')).toContain('server_name:valkey');
      expect(await sendTo(REDIS_URL, 'MODULE', 'LIST')).toContainEqual(
        expect.arrayContaining([module, ['size', '3']]),
      );
      await expect(sendTo(REDIS_URL.replace(/app:.*@/, ''), 'DBSIZE')).rejects.toThrow('NOAUTH');
      const [pid] = await sandbox.redisServers();
      expect(readFileSync(`/proc/${pid}/cmdline`, 'utf8')).not.toContain('s3cret');
    },
  );

  test.skipIf(lacksNamespaces())(
    "with no program, up fails and the URL leaves the main checkout's",
    async () => {
      const url = 'redis://localhost:6379/0';
      const tree = tempRepo({}, { '.env': `REDIS_URL=${url}\n` }).addWorktree('auth');
      const hide =
        'for name in redis valkey; do for file in $(which -a $name-server); do mount --bind /dev/null $file; done; done; wt-env up';
      const { status, stderr } = await tree.exec('unshare', [
        '--net',
        '--mount',
        'sh',
        '-c',
        `ip link set lo up; ${hide}`,
      ]);
      expect([status, stderr]).toEqual([1, expect.stringContaining('nor valkey-server is installed')]);
      expect(tree.values().REDIS_URL).not.toBe(url);
      await tree.ok(['down']);
    },
  );

  test.skipIf(lacksNamespaces())(
    'a client that takes the default gets a server once the default one runs',
    async () => {
      const repo = tempRepo({
        'package.json': { dependencies: { '@redis/client': '^5.0.0' } },
        'worktree.env.yaml': { install: false },
        'job.cjs': `require(${JSON.stringify(CLIENT)}).createClient().connect()
        .then(async (client) => { console.log(await client.rPush('queue', 'job')); client.destroy(); });`,
      });
      const tree = repo.addWorktree('auth');
      const script = `ip link set lo up
      wt-env up --json > ../quiet.json
      redis-server --save '' > /dev/null & main=$!
      trap 'kill $main; wait' EXIT
      until redis-cli rpush queue a b 2> /dev/null; do sleep 0.05; done
      wt-env run -- node job.cjs
      redis-cli -u "$(wt-env run -- printenv REDIS_URL)" llen queue
      redis-cli llen queue
      wt-env down > /dev/null`;
      const { stdout, stderr } = await tree.exec('unshare', ['--net', 'sh', '-ec', script]);
      expect(JSON.parse(tree.read('../quiet.json'))).toMatchObject({
        shared: [],
        warnings: [],
        worktree: { state: 'ready' },
      });
      expect(JSON.parse(tree.read('../quiet.json')).worktree.databases).toEqual({});
      expect(stdout, stderr).toBe('2\n1\n1\n2\n');
    },
  );
});
