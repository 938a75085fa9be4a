import { readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { tempRepo } from '../support/sandbox.ts';
import { filesOf } from '../support/snapshot.ts';

const lockfile = { name: 'shop', lockfileVersion: 3, packages: { '': { name: 'shop' } } };

describe('symlink', () => {
  test('with node_modules/ in .gitignore, git add -A does not stage a link of that name', async () => {
    const repo = tempRepo(
      { 'worktree.env.yaml': 'symlink: [node_modules]' },
      { 'node_modules/a/index.js': '' },
    );
    const tree = await repo.provision('login');
    expect(readlinkSync(tree.file('node_modules'))).toBe(repo.file('node_modules'));
    tree.git('add', '-A');
    expect(tree.git('status', '--porcelain')).toBe('');
  });

  test('hides nothing that the user might commit elsewhere, and keeps their own ignore rules', async () => {
    const repo = tempRepo({ 'worktree.env.yaml': 'symlink: [assets/models]' }, { 'assets/models/a.bin': '' });
    repo.sandbox.write({ 'home/.config/git/ignore': '*.swp\n' });
    const config = repo.read('.git/config');
    const tree = (await repo.provision('login')).write({ 'a.swp': '' });
    expect(tree.git('status', '--porcelain')).toBe('');
    expect(repo.git('status', '--porcelain')).toBe('?? assets/');
    await tree.ok(['down']);
    expect(repo.read('.git/config')).toBe(config);
  });

  test('no install runs through a linked directory, and the summary says why', async () => {
    const tracked = {
      'package.json': { name: 'shop' },
      'package-lock.json': lockfile,
      'worktree.env.yaml': 'symlink: [node_modules]',
    };
    const repo = tempRepo(tracked, { 'node_modules/a/index.js': 'mine' });
    const { stderr } = await repo.addWorktree('login').ok(['up']);
    expect(stderr).toContain('node_modules is a link');
    expect(repo.read('node_modules/a/index.js')).toBe('mine');
  });

  test('a linked .venv gets a warning, and an included one is not copied', async () => {
    const local = { '.venv/pyvenv.cfg': '' };
    const linked = tempRepo(
      { '.gitignore': '.venv/', 'worktree.env.yaml': 'symlink: [.venv]' },
      local,
    ).addWorktree('login');
    expect((await linked.ok(['up'])).stderr).toContain("runs the main checkout's code");
    const included = await tempRepo(
      { '.gitignore': '.venv/', '.worktreeinclude': '.venv/' },
      local,
    ).provision('login');
    expect(included.has('.venv')).toBe(false);
  });

  test('a linked vendor gets a warning', async () => {
    const repo = tempRepo(
      { '.gitignore': 'vendor/', 'worktree.env.yaml': 'symlink: [vendor]' },
      { 'vendor/autoload.php': '' },
    );
    expect((await repo.addWorktree('login').ok(['up'])).stderr).toContain("runs the main checkout's code");
  });

  test('down and rm take only the link', async () => {
    const repo = tempRepo(
      { '.gitignore': 'models\nelsewhere\n', 'worktree.env.yaml': 'symlink: [models]' },
      { 'models/a.bin': 'weights' },
    );
    const tree = await repo.provision('login');
    await tree.ok(['down']);
    expect(tree.has('models')).toBe(false);
    await tree.ok(['up']);
    symlinkSync(repo.file('models'), tree.file('elsewhere'));
    await repo.ok(['rm', 'login']);
    await repo.sandbox.settle();
    expect(repo.read('models/a.bin')).toBe('weights');
  });

  test('a link goes when the config drops it, and none replaces a real directory', async () => {
    const repo = tempRepo(
      { '.gitignore': 'models\n*.yaml', 'src/a': '' },
      { 'models/a': '', 'worktree.env.yaml': 'symlink: [models, src]' },
    );
    const tree = repo.addWorktree('login');
    expect((await tree.ok(['up'])).stderr).toContain('src was not linked');
    rmSync(repo.file('worktree.env.yaml'));
    await tree.ok(['up']);
    expect(tree.has('models')).toBe(false);
  });
});

describe('sparse', () => {
  const monorepo = {
    'packages/api/a.js': '',
    'packages/web/b.js': '',
    'packages/docs/c.md': 'c',
    'packages/readme': '',
  };

  test('narrows this worktree alone, in cone mode, and down widens it again', async () => {
    const repo = tempRepo(
      { ...monorepo, 'worktree.env.yaml': 'sparse: [packages/api/]' },
      { 'packages/web/.env': 'A=1', 'packages/api/.env': 'A=1' },
    );
    const tree = repo.addWorktree('login');
    const before = filesOf(tree.path);
    await tree.ok(['up']);
    expect(tree.git('sparse-checkout', 'list')).toBe('packages/api');
    expect(['packages/api/.env', 'packages/readme', 'packages/web'].map((path) => tree.has(path))).toEqual([
      true,
      true,
      false,
    ]);
    expect(repo.has('packages/web/b.js')).toBe(true);
    await tree.ok(['down']);
    expect(filesOf(tree.path)).toEqual(before);
  });

  test('narrowing over ignored and modified files keeps them', async () => {
    const tree = tempRepo({ ...monorepo, 'worktree.env.yaml': 'sparse: [packages/api]' }).addWorktree(
      'login',
    );
    tree.write({ 'packages/web/.env.local': 'NOTE=mine', 'packages/docs/c.md': 'edited' });
    await tree.ok(['up']);
    expect([tree.read('packages/web/.env.local'), tree.read('packages/docs/c.md')]).toEqual([
      'NOTE=mine',
      'edited',
    ]);
    expect(tree.has('packages/web/b.js')).toBe(false);
  });

  test('edits that --skip-worktree hides stay hidden while it is narrowed, and get their flag back', async () => {
    const tree = tempRepo({ ...monorepo, 'worktree.env.yaml': 'sparse: [packages/api]' }).addWorktree(
      'login',
    );
    const edits = { 'packages/api/a.js': 'mine', 'packages/web/b.js': 'mine too' };
    tree.git('update-index', '--skip-worktree', ...Object.keys(edits));
    const before = [filesOf(tree.write(edits).path), tree.git('ls-files', '-v')];
    await tree.ok(['up']);
    expect([tree.git('status', '--porcelain'), tree.read('packages/web/b.js')]).toEqual(['', 'mine too']);
    await tree.ok(['down']);
    expect([filesOf(tree.path), tree.git('ls-files', '-v')]).toEqual(before);
  });

  test('a path that is no directory of the commit is named', async () => {
    const repo = tempRepo({ ...monorepo, 'worktree.env.yaml': 'sparse: [packages/api, packages/Web]' });
    expect((await repo.json(['new', 'login'])).warnings).toEqual([
      { kind: 'empty-cone', subject: 'packages/Web' },
    ]);
  });

  test("Claude Code's settings apply where the config is silent", async () => {
    const settings = { worktree: { sparsePaths: ['packages/web'], symlinkDirectories: ['node_modules'] } };
    const repo = tempRepo({ ...monorepo, '.claude/settings.json': settings }, { 'node_modules/a': '' });
    const tree = await repo.provision('one');
    expect([tree.has('packages/web'), tree.has('packages/api'), tree.has('node_modules/a')]).toEqual([
      true,
      false,
      true,
    ]);
    const other = await repo.write({ 'worktree.env.yaml': 'sparse: [packages/api]' }).provision('two');
    expect([other.has('packages/web'), other.has('packages/api'), other.has('node_modules/a')]).toEqual([
      false,
      true,
      true,
    ]);
  });
});
