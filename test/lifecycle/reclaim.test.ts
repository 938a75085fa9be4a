import { cpSync, mkdirSync, readFileSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { made } from '../support/remote.ts';
import { Checkout, tempRepo } from '../support/sandbox.ts';
import { lacksPostgres, startPostgres } from '../support/servers/postgres.ts';
import { claimsOf, filesOf, journalsOf, recoverableOf, worktreesOf } from '../support/snapshot.ts';

/** The environment of a command that is typed so many days from now. */
function daysLater(sandbox, days) {
  sandbox.write({ 'clock.cjs': `const now = Date.now; Date.now = () => now() + ${days} * 86400000;` });
  return { env: { NODE_OPTIONS: `--require ${sandbox.file('clock.cjs')}` } };
}

/** Moves a directory to where no search looks for it. */
function moveFar(checkout) {
  mkdirSync(checkout.sandbox.file('far'), { recursive: true });
  renameSync(checkout.path, checkout.sandbox.file('far/away'));
  return checkout.sandbox.at('far/away');
}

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

  test('a directory that is missing while git lists it is held for seven days; a locked one until gc --force', async () => {
    const { repo, clones } = await shop();
    const [missing, locked] = [await repo.provision('missing'), await repo.provision('locked')];
    repo.git('worktree', 'lock', locked.path);
    for (const { path } of [missing, locked]) rmSync(path, { recursive: true });
    await repo.ok(['up']);
    await repo.sandbox.settle();
    await repo.ok(['gc']);
    await repo.ok(['gc'], daysLater(repo.sandbox, 6));
    expect(await repo.json(['gc', '--dry-run'], daysLater(repo.sandbox, 8))).toMatchObject({
      reclaimed: [{ name: 'missing' }],
      waiting: [{ name: 'locked' }],
    });
    expect(await clones()).toHaveLength(2);
    await repo.ok(['gc'], daysLater(repo.sandbox, 8));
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

  test('a --from copy that was deleted is held for seven days', async () => {
    const { repo, clones } = await shop();
    repo.sandbox.git('clone', '--quiet', '--shared', repo.path, 'copy');
    await repo.sandbox.at('copy').ok(['up', '--from', repo.path]);
    rmSync(repo.sandbox.file('copy'), { recursive: true });
    await repo.ok(['up']);
    await repo.sandbox.settle();
    await repo.ok(['gc']);
    expect(await clones()).toHaveLength(1);
    await repo.ok(['gc'], daysLater(repo.sandbox, 8));
    expect(await clones()).toEqual([]);
  });

  test('a worktree that was moved with mv keeps its data, and every hint is to repair it', async () => {
    const { repo, clones } = await shop();
    const { path } = await repo.provision('login');
    renameSync(path, `${path}-new`);
    const repair = `git worktree repair ${path}-new`;
    const other = repo.sandbox.repository({}, {}, 'other');
    expect((await other.ok(['gc'])).stderr).toContain(repair);
    await other.ok(['gc'], daysLater(repo.sandbox, 8));
    expect((await repo.wt(['doctor'])).stdout).toContain(repair);
    expect((await repo.ok(['ls'])).stdout).toContain('git worktree repair');
    expect(await repo.wt(['rm', 'login'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(repair),
    });
    expect((await repo.wt(['down', path])).status).toBe(1);
    await repo.exec('sh', ['-c', repair]);
    expect([(await repo.json(['ls'])).worktrees[0].state, (await clones()).length]).toEqual(['ready', 1]);
  });

  test('moving the folder above a repository and its worktree drops nothing, until gc --force', async () => {
    const { repo: first, clones } = await shop();
    const { sandbox } = first;
    const repo = sandbox.repository({}, { '.env': first.read('.env') }, 'code/shop');
    await made(repo, 'login');
    await sandbox.settle();
    renameSync(sandbox.file('code'), sandbox.file('work'));
    const moved = sandbox.at('work/shop');
    expect((await first.json(['gc'])).waiting).toMatchObject([{ repair: 'git worktree repair NEW_PATH' }]);
    expect((await moved.json(['gc'])).waiting).toMatchObject([
      { repair: `git worktree repair ${moved.path}.worktrees/login` },
    ]);
    expect((await moved.wt(['rm', 'login'])).status).toBe(1);
    expect(await clones()).toHaveLength(1);
    await first.ok(['gc', '--force']);
    expect(await clones()).toEqual([]);
  });

  test('a moved worktree keeps its data through git worktree prune', async () => {
    const { repo, clones } = await shop();
    const [near, far] = [await repo.provision('near'), await repo.provision('far')];
    moveFar(far);
    await repo.ok(['gc']);
    renameSync(near.path, `${near.path}-new`);
    repo.git('worktree', 'prune');
    await repo.ok(['up']);
    await repo.sandbox.settle();
    expect([(await repo.json(['gc'])).waiting.length, (await clones()).length]).toEqual([2, 2]);
  });

  test('a worktree that came back and is missing again gets seven more days', async () => {
    const { repo, clones } = await shop();
    const tree = await repo.provision('login');
    const away = moveFar(tree);
    await repo.ok(['gc']);
    renameSync(away.path, tree.path);
    moveFar(tree.commit());
    await repo.ok(['gc'], daysLater(repo.sandbox, 8));
    expect(await clones()).toHaveLength(1);
  });

  test("an older copy in the repository's place does not take live worktrees for gone", async () => {
    const { repo, clones } = await shop();
    await repo.ok(['rm', (await made(repo, 'first')).path]);
    await repo.sandbox.settle();
    cpSync(repo.path, `${repo.path}-older`, { recursive: true });
    const tree = await made(repo, 'login');
    renameSync(repo.path, `${repo.path}-real`);
    renameSync(`${repo.path}-older`, repo.path);
    expect((await repo.json(['gc'])).waiting).toMatchObject([{ reason: 'unlinked' }]);
    repo.at('../shop-real').git('worktree', 'repair', tree.path);
    await made(repo, 'next');
    await repo.sandbox.settle();
    await repo.ok(['gc', '--force']);
    expect(await clones()).toContainEqual(expect.stringContaining('_login_'));
  });

  test("down in a duplicate of a --from copy takes nothing of the original's", async () => {
    const { repo, clones } = await shop();
    const copy = repo.sandbox.at('copy').write({ a: '' });
    await copy.ok(['up', '--from', repo.path]);
    cpSync(copy.path, `${copy.path}-backup`, { recursive: true });
    expect((await repo.wt(['down', `${copy.path}-backup`])).stderr).toContain(`is a copy of ${copy.path}`);
    expect(await clones()).toHaveLength(1);
  });

  test("gc outside any repository keeps the living worktrees' ports when the registry is lost", async () => {
    const { repo } = await shop();
    const alive = await repo.provision('alive');
    const claims = claimsOf(repo.sandbox);
    repo.git('worktree', 'remove', (await alive.provision('gone')).path);
    rmSync(`${repo.sandbox.state}/registry.json`);
    await repo.sandbox.ok(['gc']);
    expect(claimsOf(repo.sandbox)).toEqual(claims);
  });

  describe('--force leads out of', () => {
    const garble = (repo) => {
      const [path] = journalsOf(repo.sandbox);
      writeFileSync(path, readFileSync(path, 'utf8').replace('{"done"', '{"do'));
    };
    const empty = (path) => (repo) => repo.write({ [path]: '' });

    test.each([
      ['a damaged journal', garble],
      ['an emptied journal', (repo) => writeFileSync(journalsOf(repo.sandbox)[0], '')],
      ['a damaged worktree id', empty('.git/worktrees/login/wt-env/id')],
      ['a damaged repository id', empty('.git/wt-env/repository')],
      ['a damaged index', empty('.git/worktrees/login/index')],
      [
        'a broken link to the repository',
        (repo) => repo.write({ '../trees/login/.git': 'gitdir: /nowhere\n' }),
      ],
    ])('%s, in rm', async (_name, damage) => {
      const { repo, clones } = await shop();
      const tree = (await repo.provision('login')).write({ '.env.note': 'mine' });
      await damage(repo);
      expect((await repo.wt(['rm', 'login'])).status).toBe(1);
      await repo.ok(['rm', '--force', tree.path]);
      expect([await clones(), journalsOf(repo.sandbox), claimsOf(repo.sandbox), worktreesOf(repo)]).toEqual([
        [],
        [],
        {},
        [repo.path],
      ]);
      expect(tree.has('.env.note') || recoverableOf(repo.sandbox).includes('mine')).toBe(true);
    });

    test("a gone worktree's damaged journal, which does not fail another repository's gc", async () => {
      const { repo, clones } = await shop();
      repo.git('worktree', 'remove', (await repo.provision('login')).path);
      await garble(repo);
      const other = repo.sandbox.repository({}, {}, 'other');
      expect((await other.json(['gc'])).warnings).toMatchObject([{ kind: 'unreadable-state' }]);
      expect((await repo.wt(['gc'])).status).toBe(1);
      expect((await repo.json(['gc', '--force'])).warnings).toMatchObject([{ kind: 'damaged-journal' }]);
      expect([await clones(), journalsOf(repo.sandbox), claimsOf(repo.sandbox)]).toEqual([[], [], {}]);
    });
  });
});
