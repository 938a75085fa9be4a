import { readdirSync, readFileSync, renameSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { made } from '../support/remote.ts';
import { tempRepo } from '../support/sandbox.ts';
import { claimsOf, snapshot } from '../support/snapshot.ts';

const shop = () =>
  tempRepo(
    {
      '.gitignore': '.env*\nnode_modules/\ndist/\n*.md\n.claude/\n',
      'a.js': '',
      'package.json': { scripts: { build: 'vite build' } },
      'worktree.env.yaml': 'install: false',
    },
    { '.env': 'PORT=3000\n' },
  );

async function expectRefusal(repo, name, message, flags = []) {
  const before = await snapshot(repo);
  expect(await repo.wt(['rm', name, ...flags])).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(message),
  });
  expect(await snapshot(repo)).toEqual(before);
}

describe('rm', () => {
  test('takes everything back, from inside the worktree too', async () => {
    const repo = shop();
    const before = await snapshot(repo);
    const tree = (await made(repo, 'login')).write({
      'node_modules/a/b.js': '',
      // What was written before the record of an install is the manager's, and no edit.
      'node_modules/.package-lock.json': '',
      'dist/c.js': '',
    });
    expect(await tree.json(['rm', '.'])).toMatchObject({
      branch: { name: 'login', deleted: true },
      recoverable: null,
    });
    await repo.sandbox.settle();
    expect(await snapshot(repo)).toEqual(before);
    expect(readdirSync(repo.file('.git/wt-env/trash'))).toEqual([]);
  });

  test('keeps a branch with commits of its own', async () => {
    const repo = shop();
    const tip = (await made(repo, 'login')).commit({ 'b.js': '' }).git('rev-parse', 'HEAD');
    expect((await repo.ok(['rm', 'login'])).stderr).toContain('login kept');
    expect(repo.git('rev-parse', 'login')).toBe(tip);
  });

  test('refuses uncommitted work; with --force that stays recoverable', async () => {
    const repo = shop();
    (await made(repo, 'login')).write({ 'a.js': 'edited', 'new/b.js': 'new' });
    await expectRefusal(repo, 'login', /uncommitted work in a\.js, new\/.*--force/s);
    const { folder } = (await repo.json(['rm', '--force', 'login'])).recoverable;
    expect(['a.js', 'new/b.js'].map((path) => readFileSync(join(folder, path), 'utf8'))).toEqual([
      'edited',
      'new',
    ]);
  });

  test('refuses a lock, and says whether its holder is alive', async () => {
    const repo = shop();
    const tree = await made(repo, 'login');
    repo.git('worktree', 'lock', '--reason', `claude agent a1 (pid ${process.pid})`, tree.path);
    await expectRefusal(repo, 'login', /claude agent a1.*is still running/);
    const { child, ended } = repo.start('true', []);
    await ended;
    repo.write({ '.git/worktrees/login/locked': `claude agent a1 (pid ${child.pid})` });
    await expectRefusal(repo, 'login', /is no longer running/);
    await repo.ok(['rm', '--force', 'login']);
  });

  test('refuses a detached HEAD with commits of its own, and only then', async () => {
    const repo = shop();
    const tree = await made(repo, 'login');
    tree.git('switch', '--quiet', '--detach');
    tree.commit({ 'b.js': '' });
    await expectRefusal(repo, 'login', /detached HEAD has commits/);
    tree.git('branch', 'saved');
    await repo.ok(['rm', 'login']);
  });

  test('refuses a worktree with another nested in it, and the main checkout, even with --force', async () => {
    const repo = shop();
    const outer = await made(repo, 'outer');
    repo.addWorktree('inner', outer.file('.claude/worktrees/inner'));
    await expectRefusal(repo, 'outer', /nested in it/, ['--force']);
    await expectRefusal(repo, repo.path, /main checkout/, ['--force']);
    expect(await repo.wt(['rm', 'nobody'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('wt-env ls'),
    });
  });

  test('a note and an edited .env are recoverable, the output says where, and gc expires them after seven days', async () => {
    const repo = shop();
    const tree = await made(repo, 'login');
    const env = `${tree.read('.env')}KEY=mine\n`;
    tree.write({ '.env': env, 'docs/plan.md': 'note', 'dist/c.js': '' });
    const folder = (await repo.ok(['rm', 'login'])).stderr.match(/^ +(\/.*\/removed\/.*)$/m)[1];
    expect(readdirSync(folder, { recursive: true }).sort()).toEqual(['.env', 'docs', 'docs/plan.md']);
    expect(readFileSync(join(folder, '.env'), 'utf8')).toBe(env);
    expect((await repo.json(['gc'])).expired).toEqual([]);
    const old = join(dirname(folder), `${Date.now() - 8 * 24 * 3600 * 1000}-login`);
    renameSync(folder, old);
    expect((await repo.json(['gc'])).expired).toEqual([old]);
    expect(readdirSync(dirname(folder))).toEqual([]);
  });

  test('refuses a rebase in progress; with --force its autostash is kept', async () => {
    const repo = shop().commit({ 'b.js': '' });
    const tree = (await made(repo, 'login')).write({ 'a.js': 'precious' });
    await tree.exec('git', ['rebase', '--autostash', '--exec', 'false', 'HEAD~1']);
    await expectRefusal(repo, 'login', /rebase is in progress/);
    await repo.ok(['rm', '--force', 'login']);
    expect(repo.git('show', 'stash:a.js')).toBe('precious');
  });

  test('an edit that git was told to overlook is recoverable', async () => {
    const repo = shop();
    const tree = await made(repo, 'login');
    tree.git('update-index', '--skip-worktree', 'a.js');
    tree.write({ 'a.js': 'local' });
    expect((await repo.json(['rm', 'login'])).recoverable.paths).toEqual(['a.js']);
  });

  test('finishes for a directory that is already gone', async () => {
    const repo = shop();
    const tree = await made(repo, 'login');
    rmSync(tree.path, { recursive: true });
    await repo.ok(['rm', 'login']);
    expect([claimsOf(repo.sandbox), repo.git('branch', '--list', 'login')]).toEqual([{}, '']);
  });
});

describe('submodules', () => {
  function withSubmodules() {
    const repo = shop();
    for (const name of ['used', 'unused'])
      repo.git(
        'submodule',
        '--quiet',
        'add',
        repo.sandbox.repository({ 'lib.js': '' }, {}, name).path,
        `libs/${name}`,
      );
    repo.commit().git('submodule', '--quiet', 'deinit', 'libs/unused');
    return repo;
  }

  test('are initialised as in the source, without their remote', async () => {
    const repo = withSubmodules();
    renameSync(repo.sandbox.file('used'), repo.sandbox.file('offline'));
    const tree = await made(repo, 'login');
    expect([
      tree.has('libs/used/lib.js'),
      tree.has('libs/unused/lib.js'),
      tree.git('status', '--porcelain'),
    ]).toEqual([true, false, '']);
    expect(tree.at('libs/used').git('remote', 'get-url', 'origin')).toBe(repo.sandbox.file('used'));
    await repo.ok(['rm', 'login']);
    expect(repo.git('submodule', 'status', 'libs/used')).toMatch(/^ /);
  });

  test('keep their ignored files recoverable; a file in an uninitialised one, or a local tag, blocks rm', async () => {
    const repo = withSubmodules();
    const tree = (await made(repo, 'login')).write({
      'libs/used/.env.notes': 'mine',
      'libs/unused/work.txt': '',
    });
    await expectRefusal(repo, 'login', /libs\/unused\/work\.txt/);
    rmSync(tree.file('libs/unused/work.txt'));
    const submodule = tree.at('libs/used').commit();
    submodule.git('tag', 'v2');
    submodule.git('checkout', '--quiet', 'HEAD~1');
    await expectRefusal(repo, 'login', /submodule libs\/used has commits/);
    submodule.git('tag', '-d', 'v2');
    expect((await repo.json(['rm', 'login'])).recoverable.paths).toEqual(['libs/used/.env.notes']);
  });

  test('block rm with their unsaved work and their unpushed commits', async () => {
    const repo = withSubmodules();
    const tree = await made(repo, 'login');
    const submodule = tree.at('libs/used').write({ 'lib.js': 'edited' });
    await expectRefusal(repo, 'login', /uncommitted work in libs\/used/);
    submodule.commit();
    tree.commit();
    await expectRefusal(repo, 'login', /submodule libs\/used has commits/);
  });
});
