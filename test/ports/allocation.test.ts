import { once } from 'node:events';
import { createServer } from 'node:net';
import getPort, { portNumbers } from 'get-port';
import { describe, expect, onTestFinished, test } from 'vitest';
import { Checkout, Sandbox, tempRepo } from '../support/sandbox.ts';
import { claimsOf } from '../support/snapshot.ts';

const infoOf = async (tree) => (await tree.json(['status'])).worktree;

/** Two neighbouring ports below the range that other tests' worktrees draw from. */
async function freePair() {
  const first = await getPort({ port: portNumbers(7000 + (process.pid % 1000) * 2, 9999) });
  return (await getPort({ port: first + 1 })) === first + 1 ? [first, first + 1] : freePair();
}

describe('ports', () => {
  test('thirty up at once, in two repositories of one name, share no port, name or index', async () => {
    const sandbox = new Sandbox();
    const repos = ['a/shop', 'b/shop'].map((name) =>
      sandbox.repository({}, { '.env': 'PORT=3000\nAPI_PORT=4000\n' }, name),
    );
    const trees = repos.flatMap((repo) =>
      Array.from({ length: 15 }, (_, index) => repo.addWorktree(`t${index}`, `${repo.path}-t${index}`)),
    );
    await Promise.all(trees.map((tree) => tree.ok(['up'])));
    const ports = trees.flatMap((tree) => Object.values(tree.values()).map(Number));
    expect(new Set(ports).size).toBe(60);
    expect(ports.every((port) => port >= 10081 && port <= 32767)).toBe(true);
    const values = trees.map((tree) => tree.values('.env.worktree'));
    expect(new Set(values.map(({ WT_SLUG }) => WT_SLUG)).size).toBe(30);
    expect(
      values
        .slice(0, 15)
        .map(({ WT_INDEX }) => Number(WT_INDEX))
        .sort((a, b) => a - b),
    ).toEqual(Array.from({ length: 15 }, (_, index) => index + 1));
    expect((await repos[0].json(['ls'])).worktrees).toHaveLength(15);
    expect((await repos[0].json(['ls', '--all'])).worktrees).toHaveLength(30);
  });

  test('stay the same when the branch is renamed or switched, and when git moves the worktree', async () => {
    const repo = tempRepo({}, { '.env': 'PORT=3000\n' });
    const tree = await repo.provision('login');
    const before = tree.values('.env.worktree');
    tree.git('branch', '-m', 'renamed');
    tree.git('switch', '--quiet', '-c', 'other');
    const moved = new Checkout(repo.sandbox, repo.sandbox.file('moved'));
    repo.git('worktree', 'move', tree.path, moved.path);
    expect((await repo.json(['ls'])).worktrees).toMatchObject([
      { path: moved.path, branch: 'other', state: 'ready' },
    ]);
    await moved.ok(['up']);
    expect(moved.values('.env.worktree')).toEqual({ ...before, WT_PATH: moved.path });
    await moved.ok(['down']);
    expect(moved.has('.env')).toBe(false);
    expect(claimsOf(repo.sandbox)).toEqual({});
  });

  test("a used-up pool is an error that names the holders; a stopped worktree's port is not handed out", async () => {
    const [first, last] = await freePair();
    const repo = tempRepo(
      { 'worktree.env.yaml': `ports:\n  AUTH_PORT: { default: 4000, pool: ${first}-${last} }\n` },
      { '.env': 'AUTH_PORT=4000\n' },
    );
    const [one, two] = [await repo.provision('one'), await repo.provision('two')];
    expect([one, two].map((tree) => Number(tree.values().AUTH_PORT))).toEqual([first, last]);
    const three = repo.addWorktree('three');
    const { status, stderr } = await three.wt(['up']);
    expect(status).toBe(1);
    expect(stderr).toContain(`${first}  ${one.path}`);
    expect(three.values().AUTH_PORT).not.toBe('4000');
    expect((await infoOf(three)).state).toBe('partial');
    await one.ok(['down']);
    await three.ok(['up']);
    expect(three.values().AUTH_PORT).toBe(String(first));
  });

  test('a port that a process still holds is not handed out, and down reports that process without ending it', async () => {
    const [first, last] = await freePair();
    const repo = tempRepo({ 'worktree.env.yaml': `ports:\n  PORT: { pool: ${first}-${last} }\n` });
    const tree = await repo.provision('one');
    const server = createServer().listen(first, '127.0.0.1');
    onTestFinished(() => server.close());
    await once(server, 'listening');
    expect((await tree.ok(['down'])).stderr).toContain(`Port ${first} is still held by`);
    expect((await repo.provision('two')).values('.env.worktree').PORT).toBe(String(last));
  });

  test("a removed worktree's pool port is free for the very next one", async () => {
    const [port] = await freePair();
    const repo = tempRepo({ 'worktree.env.yaml': `ports:\n  PORT: { pool: ${port}-${port} }\n` });
    repo.git('worktree', 'remove', (await repo.provision('one')).path);
    expect((await repo.provision('two')).values('.env.worktree').PORT).toBe(String(port));
  });

  test('the ports that the project listens on move; those that it dials follow their target', async () => {
    const env = [
      'PORT=3000',
      'METRICS_PORT=9100',
      'BACKEND_HOST=localhost\nBACKEND_PORT=3000',
      'SMTP_HOST=localhost\nSMTP_PORT=1025',
      'SEARCH_HOST=search.example.invalid\nSEARCH_PORT=3000',
      'DEBUG_PORT=9229',
      'LISTEN_ADDR=:8080',
    ];
    const tree = await tempRepo(
      { 'worktree.env.yaml': 'ports:\n  DEBUG_PORT: shared\n' },
      { '.env': env.join('\n') },
    ).provision('login');
    const { ports, shared } = await infoOf(tree);
    expect(tree.values()).toMatchObject({
      PORT: String(ports.PORT),
      METRICS_PORT: String(ports.METRICS_PORT),
      BACKEND_PORT: String(ports.PORT),
      LISTEN_ADDR: `:${ports.LISTEN_ADDR}`,
      SMTP_PORT: '1025',
      SEARCH_PORT: '3000',
      DEBUG_PORT: '9229',
    });
    expect(shared.toSorted()).toEqual(['DEBUG_PORT', 'SMTP_PORT']);
  });

  test.each([
    ['next dev', 3000],
    ['next dev -p 4100', 4100],
    ['vite', 5173],
    ['node server.js', 3000],
  ])('with no PORT in the env files, the original comes from `%s`', async (dev, original) => {
    const tree = await tempRepo(
      { 'package.json': { scripts: { dev } } },
      { '.env': `APP_URL=http://localhost:${original}\n` },
    ).provision('login');
    expect(tree.read('.env')).toBe(`APP_URL=http://localhost:${tree.values('.env.worktree').PORT}\n`);
  });
});
