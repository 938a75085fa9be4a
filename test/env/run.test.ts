import { describe, expect, test, vi } from 'vitest';
import { isAlive } from '../../src/system/processes/table.ts';
import { findProgram, lacks } from '../support/programs.ts';
import { CLI, tempRepo } from '../support/sandbox.ts';

const PRINT = ['run', '--', 'node', '-p', 'JSON.stringify(process.env)'];
const environmentIn = async (checkout, env) => JSON.parse((await checkout.ok(PRINT, { env })).stdout);

describe('run', () => {
  test('exports the values from any subdirectory, and passes input and the exit status through', async () => {
    const tree = await tempRepo({ 'src/a': '' }, { '.env': 'PORT=3000\nSECRET=s\n' }).provision('login');
    const env = await environmentIn(tree.at('src'));
    expect(env).toMatchObject({ PORT: tree.values().PORT, WT_NAME: 'login', WT_PATH: tree.path });
    expect(env.SECRET).toBeUndefined();
    expect(await tree.wt(['run', 'sh', '-c', 'cat; exit 7'], { input: 'in' })).toMatchObject({
      status: 7,
      stdout: 'in',
    });
  });

  test('in the main checkout it changes nothing; in a worktree without values it refuses', async () => {
    const repo = tempRepo({}, { '.env': 'PORT=3000\n' });
    expect((await environmentIn(repo)).PORT).toBeUndefined();
    const { status, stderr } = await repo.addWorktree('login').wt(PRINT);
    expect(status).toBe(1);
    expect(stderr).toContain('wt-env up');
  });

  test("overrides or drops inherited variables that point at the main checkout's ports", async () => {
    const tree = tempRepo(
      {},
      { '.env': 'PORT=3000\nAPI_PORT=4000\n', '.env.test': 'API_PORT=4001\n' },
    ).addWorktree('login');
    const shell = {
      PORT: '3000',
      API_PORT: '4000',
      SITE: 'http://localhost:3000/a',
      UNRELATED: 'http://localhost:9',
    };
    expect((await tree.ok(['up'], { env: shell })).stderr).toContain('Your shell exports PORT');
    const env = await environmentIn(tree, shell);
    const { PORT } = tree.values();
    expect([env.PORT, env.API_PORT, env.SITE, env.UNRELATED]).toEqual([
      PORT,
      undefined,
      `http://localhost:${PORT}/a`,
      shell.UNRELATED,
    ]);
  });

  test('a database that only the shell names is reported as shared', async () => {
    const env = { DATABASE_URL: 'postgres://db.example.invalid/shop' };
    expect((await tempRepo().addWorktree('login').json(['up'], { env })).worktree.shared).toEqual([
      'DATABASE_URL',
    ]);
  });

  test('passes a signal on', async () => {
    const tree = await tempRepo().provision('login');
    const script =
      'process.on("SIGTERM", () => process.exit(42)); console.log("up"); setInterval(() => {}, 1e3)';
    const { child, output, ended } = tree.start(process.execPath, [CLI, 'run', '--', 'node', '-e', script]);
    await vi.waitFor(() => expect(output.stdout).toBe('up\n'), 30_000);
    child.kill('SIGTERM');
    expect((await ended).status).toBe(42);
  });

  test("a dev server is stopped at down, with its children and daemons; a sibling's is not", async () => {
    const repo = tempRepo();
    const serve = async (name) => {
      const tree = await repo.provision(name);
      const running = tree.start(process.execPath, [
        CLI,
        'run',
        '--',
        'sh',
        '-c',
        '(sleep 600 & echo $!); env -i sleep 600 & echo $!; wait',
      ]);
      await vi.waitFor(() => expect(running.output.stdout).toMatch(/\d+\n\d+\n/), 30_000);
      return { tree, ended: running.ended, pids: running.output.stdout.trim().split('\n').map(Number) };
    };
    const [mine, sibling] = [await serve('one'), await serve('two')];
    await mine.tree.ok(['down']);
    // The pipes close only when every process that held them has ended.
    await mine.ended;
    expect(sibling.pids.map(isAlive)).toEqual([true, true]);
  });

  test('names a command that does not exist', async () => {
    const { status, stderr } = await tempRepo().wt(['run', '--', 'no-such-program']);
    expect([status, stderr]).toEqual([1, expect.stringContaining('no-such-program is not installed')]);
  });
});

describe('env', () => {
  const awkward = 'it\'s a "b" $(touch pwned) `x` \\ ü\nnext';
  const awkwardTree = async () => {
    const repo = tempRepo();
    const tree = repo.addWorktree('login', repo.sandbox.file(awkward));
    await tree.ok(['up']);
    return tree;
  };

  test('as sh, keeps an awkward path text', async () => {
    const tree = await awkwardTree();
    expect(
      (await tree.exec('sh', ['-c', 'eval "$(wt-env env --format sh)"; printf %s "$WT_PATH"'])).stdout,
    ).toBe(tree.path);
    expect(JSON.parse((await tree.ok(['env', '--format', 'json'])).stdout).WT_NAME).toBe(awkward);
    await tree.exec('sh', ['-c', '. ./.env.worktree']);
    expect(tree.has('pwned')).toBe(false);
  });

  test.skipIf(lacks(findProgram('fish'), 'fish'))('as fish, keeps an awkward path text', async () => {
    const tree = await awkwardTree();
    expect(
      (
        await tree.exec('fish', [
          '--no-config',
          '-c',
          'wt-env env --format fish | source; printf %s "$WT_PATH"',
        ])
      ).stdout,
    ).toBe(tree.path);
  });
});
