import { cpSync, renameSync, rmSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { made } from '../support/remote.ts';
import { Checkout, tempRepo } from '../support/sandbox.ts';
import { lacksPostgres, startPostgres } from '../support/servers/postgres.ts';
import { claimsOf, filesOf, journalsOf } from '../support/snapshot.ts';

describe.skipIf(lacksPostgres())('reclaiming', () => {
  let server = { stop() {} };
  let count = 0;
  beforeAll(async () => {
    server = await startPostgres();
  });
  afterAll(() => server.stop());

  async function shop(tracked = {}) {
    const name = `shop${count++}x`;
    await server.createDatabase(name, 'create table t (a int)');
    const repo = tempRepo(tracked, { '.env': `PORT=3000\nDATABASE_URL=${server.url(name)}\n` });
    const clones = async () => (await server.databases()).filter((other) => other.startsWith(`${name}_`));
    return { repo, clones };
  }

  test.each([
    ['up in a sibling', (repo) => repo.at('../trees/other').ok(['up'])],
    ['up in the main checkout', (repo) => repo.ok(['up'])],
    ['new', (repo) => repo.ok(['new', 'other'])],
    ['gc', (repo) => repo.ok(['gc'])],
  ])('after a plain git worktree remove, %s reclaims it all', async (_name, act) => {
    const { repo, clones } = await shop();
    const [gone, other] = [await repo.provision('gone'), await repo.provision('other')];
    repo.git('worktree', 'remove', gone.path);
    expect((await repo.json(['ls'])).worktrees.map(({ state }) => state)).toEqual(['orphaned', 'ready']);
    await act(repo);
    await repo.sandbox.settle();
    expect(await clones()).toEqual([expect.stringContaining('_other_')]);
    expect(new Set(Object.values(claimsOf(repo.sandbox)).map(({ path }) => path))).toEqual(
      new Set([other.path]),
    );
  });

  test("a new worktree at a removed one's path is not touched, and the old teardown does not run in it", async () => {
    const { repo, clones } = await shop({ 'worktree.env.yaml': 'teardown: [touch torn]' });
    const old = await repo.provision('old');
    repo.git('worktree', 'remove', old.path);
    const tree = repo.addWorktree('next', old.path).write({ '.env': repo.read('.env') });
    const before = filesOf(tree.path);
    await repo.ok(['gc']);
    expect([await clones(), filesOf(tree.path)]).toEqual([[], before]);
  });

  test('a directory that is missing while git lists it waits for gc; a locked one for gc --force', async () => {
    const { repo, clones } = await shop();
    const [missing, locked] = [await repo.provision('missing'), await repo.provision('locked')];
    repo.git('worktree', 'lock', locked.path);
    for (const { path } of [missing, locked]) rmSync(path, { recursive: true });
    await repo.ok(['up']);
    await repo.sandbox.settle();
    expect(await repo.json(['gc', '--dry-run'])).toMatchObject({
      reclaimed: [{ name: 'missing' }],
      waiting: [{ name: 'locked' }],
    });
    expect(await clones()).toHaveLength(2);
    await repo.ok(['gc']);
    expect(await clones()).toHaveLength(1);
    await repo.ok(['gc', '--force']);
    expect([await clones(), journalsOf(repo.sandbox)]).toEqual([[], []]);
  });

  test('down after the directory is gone reclaims it, and exits 0 again', async () => {
    const { repo, clones } = await shop();
    const tree = await repo.provision('gone');
    repo.git('worktree', 'remove', tree.path);
    await repo.ok(['down', tree.path]);
    await repo.ok(['down', tree.path]);
    expect(await clones()).toEqual([]);
  });

  test('when the worktree list cannot be read, nothing is reclaimed', async () => {
    const { repo, clones } = await shop();
    await repo.provision('login');
    renameSync(repo.file('.git/worktrees'), repo.file('.git/aside'));
    await repo.exec('ln', ['-s', 'worktrees', '.git/worktrees']);
    await repo.wt(['up']);
    expect((await repo.wt(['gc'])).status).toBe(1);
    await repo.sandbox.settle();
    expect(await clones()).toHaveLength(1);
  });

  test('a repository that was moved away and cloned again in its place waits for gc --force', async () => {
    const { repo, clones } = await shop();
    await repo.provision('login');
    renameSync(repo.path, `${repo.path}-old`);
    repo.sandbox.git('clone', '--quiet', `${repo.path}-old`, repo.path);
    await repo.ok(['new', 'fresh']);
    await repo.sandbox.settle();
    expect((await repo.json(['gc'])).waiting).toMatchObject([{ name: 'login', reason: 'no-repository' }]);
    expect(await repo.at('../shop-old').json(['gc'])).toMatchObject({ reclaimed: [] });
    expect(await clones()).toHaveLength(1);
    await repo.ok(['gc', '--force']);
    expect(await clones()).toEqual([]);
  });

  test("a copy of the repository does not take the original's later worktrees for gone", async () => {
    const { repo, clones } = await shop();
    await repo.ok(['rm', (await made(repo, 'first')).path]);
    await repo.sandbox.settle();
    cpSync(repo.path, `${repo.path}-copy`, { recursive: true });
    await made(repo, 'later');
    await new Checkout(repo.sandbox, `${repo.path}-copy`).ok(['gc']);
    expect(await clones()).toHaveLength(1);
  });

  test('a --from copy that was deleted waits for gc', async () => {
    const { repo, clones } = await shop();
    repo.sandbox.git('clone', '--quiet', '--shared', repo.path, 'copy');
    await repo.sandbox.at('copy').ok(['up', '--from', repo.path]);
    rmSync(repo.sandbox.file('copy'), { recursive: true });
    await repo.ok(['up']);
    await repo.sandbox.settle();
    expect(await clones()).toHaveLength(1);
    await repo.ok(['gc']);
    expect(await clones()).toEqual([]);
  });
});
