import { chmodSync, lstatSync, readlinkSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { asOrdinaryUser } from '../support/ordinary-user.ts';
import { tempRepo } from '../support/sandbox.ts';
import { filesOf } from '../support/snapshot.ts';

describe('with no patterns', () => {
  test('development and test env files are copied at any depth, and production ones never', async () => {
    const copied = ['.env', '.env.local', '.env.test', 'apps/api/.env', 'apps/api/.env.development.local'];
    const left = [
      '.env.production',
      '.env.production.local',
      '.env.staging',
      '.env.bak',
      'node_modules/x/.env',
    ];
    const repo = tempRepo(
      { 'apps/api/index.js': '' },
      Object.fromEntries([...copied, ...left].map((path) => [path, 'A=1\n'])),
    );
    const tree = await repo.provision('login');
    expect(copied.filter((path) => !tree.has(path))).toEqual([]);
    expect(left.filter((path) => tree.has(path))).toEqual([]);
    expect(tree.git('status', '--porcelain')).toBe('');
  });
});

describe('.worktreeinclude', () => {
  const tracked = (patterns) => ({
    '.gitignore': '.env*\n*.key\nvendor/\ncache/\n.claude/\nbig/\n',
    '.worktreeinclude': patterns,
  });

  test('a file is copied when it matches and git ignores it, with its mode', async () => {
    const repo = tempRepo(tracked('*.key\nnotes.txt\n!skip.key\n'), {
      'config/master.key': 'k',
      'skip.key': 's',
      'notes.txt': 'n',
      '.env': 'A=1',
    });
    chmodSync(repo.file('config/master.key'), 0o640);
    const tree = await repo.provision('login');
    expect(tree.read('config/master.key')).toBe('k');
    expect(statSync(tree.file('config/master.key')).mode & 0o777).toBe(0o640);
    expect(['skip.key', 'notes.txt', '.env'].filter((path) => tree.has(path))).toEqual([]);
  });

  test('a wholly ignored directory is entered only by a pattern that names it', async () => {
    const local = { 'vendor/x/config.json': '1', 'cache/y/config.json': '2', 'big/a/b': '3' };
    const tree = await tempRepo(tracked('**/config.json\nvendor/**/config.json\nbig/\n'), local).provision(
      'login',
    );
    expect(Object.keys(local).filter((path) => tree.has(path))).toEqual(['vendor/x/config.json', 'big/a/b']);
  });

  test('a pattern with a slash walks nowhere that it cannot match', async () => {
    const repo = tempRepo(tracked('vendor/keys/*.key\n'), {
      'vendor/keys/a.key': 'a',
      'vendor/closed/b': '',
      'big/c': '',
    });
    const user = asOrdinaryUser(repo.sandbox);
    const tree = repo.addWorktree('login');
    user.takeOver();
    // Reading either directory would fail the command.
    for (const path of ['vendor/closed', 'big']) chmodSync(repo.file(path), 0o300);
    const { status, stderr } = await user.wt(tree, ['up']);
    for (const path of ['vendor/closed', 'big']) chmodSync(repo.file(path), 0o700);
    expect(status, stderr).toBe(0);
    expect(tree.read('vendor/keys/a.key')).toBe('a');
  });

  test('other worktrees nested in the source are not entered', async () => {
    const repo = tempRepo(tracked('.claude/\n'), { '.claude/settings.local.json': '{}' });
    repo.addWorktree('agent', repo.file('.claude/worktrees/agent')).write({ 'secret.key': 'x' });
    const tree = await repo.provision('login');
    expect(tree.has('.claude/settings.local.json')).toBe(true);
    expect(tree.has('.claude/worktrees')).toBe(false);
  });

  test('a pattern such as .env* never copies .env.worktree', async () => {
    const tree = await tempRepo(tracked('.env*\n'), { '.env.worktree': 'WT_NAME=stale\nLEAK=1\n' }).provision(
      'login',
    );
    expect(tree.values('.env.worktree').WT_NAME).toBe('login');
    expect(tree.read('.env.worktree')).not.toContain('LEAK');
  });

  test('nothing tracked or already present is overwritten, and down leaves both', async () => {
    const repo = tempRepo(tracked('*.key\n'), { 'own.key': 'main', 'tracked.key': 'main' });
    const tree = repo.addWorktree('login').write({ 'own.key': 'mine', 'tracked.key': 'branch' });
    tree.git('add', '-f', 'tracked.key');
    await tree.ok(['up']);
    await tree.ok(['down']);
    expect([tree.read('own.key'), tree.read('tracked.key')]).toEqual(['mine', 'branch']);
  });

  test('a file that only the main checkout ignores does not show in git status', async () => {
    const repo = tempRepo({ '.worktreeinclude': 'token\n' }, { token: 'secret' });
    const tree = repo.addWorktree('login');
    repo.write({ '.gitignore': 'token\n' });
    await tree.ok(['up']);
    expect(tree.read('token')).toBe('secret');
    expect(tree.git('status', '--porcelain')).toBe('');
    expect(repo.addWorktree('other').write({ token: '' }).git('status', '--porcelain')).toBe('?? token');
  });

  test('a copy that fails halfway exits 1; down removes what was made, and up finishes', async () => {
    const repo = tempRepo(tracked('*.key\n'), { 'a/1.key': '1', 'b/2.key': '2' });
    const user = asOrdinaryUser(repo.sandbox);
    const tree = repo.addWorktree('login');
    user.takeOver();
    const before = filesOf(tree.path);
    chmodSync(repo.file('b/2.key'), 0o000);
    const failed = await user.wt(tree, ['up']);
    expect(failed.status).toBe(1);
    expect(failed.stderr).toMatch(/permission denied.*2\.key/);
    expect(tree.has('a/1.key')).toBe(true);
    expect((await user.wt(tree, ['down'])).status).toBe(0);
    expect(filesOf(tree.path)).toEqual(before);
    await user.wt(tree, ['up']);
    chmodSync(repo.file('b/2.key'), 0o600);
    expect((await user.wt(tree, ['up'])).status).toBe(0);
    expect(tree.read('b/2.key')).toBe('2');
  });

  test('down keeps and names a copy that was edited since', async () => {
    const tree = await tempRepo(tracked('*.key\n'), {
      'a/edited.key': 'one',
      'b/plain.key': 'two',
    }).provision('login');
    tree.write({ 'a/edited.key': 'eno' });
    expect((await tree.ok(['down'])).stderr).toContain('Kept a/edited.key');
    expect(tree.read('a/edited.key')).toBe('eno');
    expect(tree.has('b')).toBe(false);
  });

  test('a link that the branch commits leads no write outside the worktree', async () => {
    const repo = tempRepo(tracked('*.key\n.env\n'), { 'config/a.key': 'secret', 'config/.env': 'PORT=3000' });
    const outside = repo.sandbox.at('outside').write({ keep: '' });
    const tree = repo.addWorktree('login');
    symlinkSync(outside.path, tree.file('config'));
    await tree.commit().ok(['up']);
    expect(Object.keys(filesOf(outside.path))).toEqual(['keep']);
  });
});

describe('an env file that is a link', () => {
  test('in the source, arrives as an independent file', async () => {
    const repo = tempRepo();
    repo.sandbox.write({ 'vault.env': 'PORT=3000\n' });
    symlinkSync('../vault.env', repo.file('.env'));
    const tree = await repo.provision('login');
    expect(lstatSync(tree.file('.env')).isFile()).toBe(true);
    expect(tree.values().PORT).not.toBe('3000');
    expect(repo.sandbox.read('vault.env')).toBe('PORT=3000\n');
  });

  test("made by a host's script, is replaced by a copy, and restored by down", async () => {
    const repo = tempRepo({}, { '.env': 'PORT=3000\n' });
    const tree = repo.addWorktree('login');
    symlinkSync(repo.file('.env'), tree.file('.env'));
    await tree.ok(['up']);
    expect(tree.values().PORT).toBe(tree.values('.env.worktree').PORT);
    expect(repo.read('.env')).toBe('PORT=3000\n');
    await tree.ok(['down']);
    expect(readlinkSync(tree.file('.env'))).toBe(repo.file('.env'));
  });

  test('that is tracked and leads to the root .env, follows that file', async () => {
    const repo = tempRepo({ 'apps/web/index.js': '' }, { '.env': 'PORT=3000\n' });
    symlinkSync('../../.env', repo.file('apps/web/.env'));
    repo.git('add', '-f', 'apps/web/.env');
    const tree = await repo.commit().provision('login');
    expect(tree.values('apps/web/.env').PORT).toBe(tree.values('.env.worktree').PORT);
    expect(tree.git('status', '--porcelain')).toBe('');
    expect((await tree.json(['ls'])).worktrees[0].shared).toEqual([]);
  });
});

describe('.env.worktree', () => {
  test('is refused when tracked, with the fix', async () => {
    const tree = tempRepo({ '.gitignore': '', '.env.worktree': 'A=1\n' }).addWorktree('login');
    const { status, stderr } = await tree.wt(['up']);
    expect(status).toBe(1);
    expect(stderr).toContain('git rm .env.worktree');
    expect(tree.read('.env.worktree')).toBe('A=1\n');
  });

  test('stays ignored in a sibling when one worktree goes down, and the last one restores info/exclude', async () => {
    const repo = tempRepo({ '.gitignore': '' }, { '.git/info/exclude': '*.swp' });
    const [first, second] = [await repo.provision('one'), await repo.provision('two')];
    await first.ok(['down']);
    expect(second.git('status', '--porcelain')).toBe('');
    await second.ok(['down']);
    expect(repo.read('.git/info/exclude')).toBe('*.swp');
  });

  test('is readable by its owner alone, and comes back when deleted', async () => {
    const tree = await tempRepo().provision('login');
    const text = tree.read('.env.worktree');
    expect(statSync(tree.file('.env.worktree')).mode & 0o777).toBe(0o600);
    rmSync(tree.file('.env.worktree'));
    await tree.ok(['up']);
    expect(tree.read('.env.worktree')).toBe(text);
  });
});
