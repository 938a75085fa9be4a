import { once } from 'node:events';
import { createServer } from 'node:http';
import { buffer } from 'node:stream/consumers';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Sandbox, tempRepo } from '../support/sandbox.ts';
import { filesOf, recoverableOf } from '../support/snapshot.ts';
import { lacksWeb } from '../support/web.ts';
import { install } from './support.ts';

/** A remote cache, as Turborepo's API has it. */
async function startRemoteCache() {
  const artifacts = new Map();
  const server = createServer(async (request, response) => {
    const body = await buffer(request);
    if (request.method === 'PUT') artifacts.set(request.url, body);
    const isRead = request.method === 'GET' && !request.url.includes('/status');
    response.statusCode = isRead && !artifacts.has(request.url) ? 404 : 200;
    response.end(isRead ? artifacts.get(request.url) : '{"status":"enabled"}');
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  const env = {
    TURBO_API: `http://127.0.0.1:${server.address().port}`,
    TURBO_TOKEN: 'x',
    TURBO_TEAM: 'shop',
  };
  return { artifacts, env };
}

describe.skipIf(lacksWeb())('U5: Turborepo', () => {
  function shop(env, tracked = {}) {
    const sandbox = new Sandbox({ TURBO_TELEMETRY_DISABLED: '1', TURBO_NO_UPDATE_NOTIFIER: '1', ...env });
    for (const name of ['turbo', 'vite']) install(sandbox, name);
    return sandbox.repository(
      {
        '.gitignore': '.env\n.turbo\ndist\nnode_modules\n',
        'worktree.env.yaml': 'install: false\n',
        'package.json': { name: 'shop', packageManager: 'npm@10.0.0', workspaces: ['web'] },
        'package-lock.json': { lockfileVersion: 3, packages: {} },
        'turbo.json': { tasks: { build: { outputs: ['dist/**'] } } },
        'web/package.json': { name: 'web', scripts: { build: 'vite build' } },
        'web/index.html': '<script type="module">fetch(import.meta.env.VITE_API)</script>',
        ...tracked,
      },
      { '.env': 'API_PORT=4000\n', 'web/.env': 'VITE_API=http://localhost:4000\n' },
    );
  }

  /** Builds, and gives the URL in the bundle. */
  async function build(checkout, command = 'turbo run build', options = {}) {
    const { status, stdout, stderr } = await checkout.exec('sh', ['-c', command], options);
    expect(status, stdout + stderr).toBe(0);
    return Object.values(filesOf(checkout.file('web/dist')))
      .join()
      .match(/http:\/\/localhost:\d+/)[0];
  }
  const urlOf = (checkout) => checkout.values('web/.env').VITE_API;

  test('each checkout builds with its own URL, whichever is first, also with a remote cache', async () => {
    const remote = await startRemoteCache();
    const repo = shop(remote.env);
    const [early, late] = [await repo.provision('early'), await repo.provision('late')];
    expect(new Set([repo, early, late].map(urlOf)).size).toBe(3);
    for (const checkout of [early, repo, late]) expect(await build(checkout)).toBe(urlOf(checkout));
    expect(remote.artifacts.size).toBe(1);
    // The worktree's own cache works, under `run` and from a package too.
    expect((await late.at('web').ok(['run', '--', 'turbo', 'run', 'build'])).stdout).toContain('cache hit');
    expect(late.git('status', '--porcelain')).toBe('');

    await late.ok(['down']);
    expect(['.turbo/config.json', '.turbo/cache'].filter((path) => late.has(path))).toEqual([]);
    // Without wt-env's settings, the fault is there.
    expect(await build(late, 'rm -r web/dist; turbo run build')).toBe('http://localhost:4000');
    await early.exec('rm', ['-r', 'web/dist']);
    await repo.ok(['rm', 'early']);
    expect(recoverableOf(repo.sandbox)).toEqual([]);
  });

  test('`run` parts them where the shell names a cache, and the settings are tracked', async () => {
    const remote = await startRemoteCache();
    const repo = shop(remote.env, {
      '.gitignore': '.env\n*.log\ndist\n',
      '.turbo/config.json': { teamId: 'team_a' },
    });
    const env = { TURBO_CACHE_DIR: repo.sandbox.file('cache') };
    const tree = repo.addWorktree('login');
    const { shared, warnings } = await tree.json(['up'], { env });
    expect(shared).toMatchObject([{ kind: 'turbo-config-fixed', subject: '.turbo/config.json' }]);
    expect(warnings).toMatchObject([{ kind: 'exported-variable', subject: 'TURBO_CACHE_DIR' }]);
    await build(repo, undefined, { env });
    expect(await build(tree, 'wt-env run -- turbo run build', { env })).toBe(urlOf(tree));
    await tree.ok(['run', '--', 'turbo', 'run', 'build', '--force', '--dry-run']);
    expect(tree.git('status', '--porcelain')).toBe('');
  });
});

test("the user's own Turborepo settings stay, and `down` leaves only those", async () => {
  const own = '{"teamId":"team_a", "cacheDir":"../cache"}\r\n';
  const repo = tempRepo(
    {
      '.gitignore': '.turbo\n',
      '.worktreeinclude': '.turbo/config.json\n',
      'turbo.json': {},
      'web/turbo.json': { extends: ['//'] },
      'package.json': { scripts: { ci: 'turbo run build --cache-dir=/var/cache/turbo' } },
      'worktree.env.yaml': 'install: false\n',
    },
    { '.turbo/config.json': own },
  );
  const tree = repo.addWorktree('login');
  const settings = () => JSON.parse(tree.read('.turbo/config.json'));
  expect((await tree.json(['up'])).shared).toMatchObject([
    { kind: 'cache-in-script', detail: '/var/cache/turbo' },
  ]);
  expect(settings()).toEqual({
    teamId: 'team_a',
    enabled: false,
    cacheDir: expect.stringMatching(/^\.turbo\/cache\/.*login/),
  });
  expect(tree.has('web/.turbo')).toBe(false);
  expect((await tree.json(['up'])).changes).toEqual([]);
  expect((await tree.json(['down'])).warnings).toEqual([]);
  expect(tree.has('.turbo')).toBe(false);

  await tree.ok(['up']);
  tree.write({ '.turbo/config.json': { ...settings(), teamId: 'team_b', enabled: true } });
  expect((await tree.json(['up'])).shared).toContainEqual(
    expect.objectContaining({ kind: 'turbo-remote-cache' }),
  );
  await tree.ok(['down']);
  expect(settings()).toEqual({ teamId: 'team_b', enabled: true, cacheDir: '../cache' });
  expect(repo.read('.turbo/config.json')).toBe(own);
});

test("Nx's cache and its database are the worktree's own, in the env file that Nx loads first", async () => {
  const tree = await tempRepo({ 'nx.json': {} }).provision('login');
  const { WT_SLUG } = tree.values('.env.worktree');
  expect(tree.values('.local.env')).toEqual({
    NX_CACHE_DIRECTORY: `.nx/cache/${WT_SLUG}`,
    NX_WORKSPACE_DATA_DIRECTORY: `.nx/workspace-data/${WT_SLUG}`,
    NX_SKIP_REMOTE_CACHE: 'true',
  });
  expect((await tree.json(['env'])).values).toMatchObject(tree.values('.local.env'));
  expect(await tree.json(['up'])).toMatchObject({ changes: [], shared: [], warnings: [] });
  expect(tree.git('status', '--porcelain')).toBe('');
  await tree.ok(['down']);
  expect(tree.has('.local.env')).toBe(false);
});

test("Metro's programs have a temporary directory in the worktree, and the programs that they start do not", async () => {
  const tree = await tempRepo({ 'package.json': {}, 'worktree.env.yaml': 'install: false\n' }).provision(
    'login',
  );
  const show = "console.log(require('os').tmpdir(), process.env.TMPDIR)";
  tree.write({ 'node_modules/expo/cli.js': show, 'node_modules/other/cli.js': show });
  const env = { TMPDIR: tree.sandbox.path };
  const shownBy = async (name) =>
    (await tree.ok(['run', '--', 'node', `node_modules/${name}/cli.js`], { env })).stdout;
  expect(await shownBy('expo')).toBe(`${tree.file('node_modules/.cache/wt-env-tmp')} ${env.TMPDIR}\n`);
  expect(await shownBy('other')).toBe(`${env.TMPDIR} ${env.TMPDIR}\n`);
});
