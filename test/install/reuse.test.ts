import { appendFileSync, rmSync, statSync, utimesSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import {
  expectOwnPackages,
  installedWorkspace,
  NODE_MANAGERS,
  output,
  required,
} from '../support/packages.ts';
import { lacks } from '../support/programs.ts';

const record = (name) => `node -e "require('fs').appendFileSync('scripts.log', '${name} ')"`;
const fileOf = (checkout, name) => output(checkout, process.execPath, '-p', `require.resolve('${name}')`);
const edit = async (checkout, name) =>
  appendFileSync(await fileOf(checkout, name), "module.exports = 'edited';\n");

for (const manager of NODE_MANAGERS) {
  describe.skipIf(lacks(manager.path, `${manager.package} from npm`))(manager.name, () => {
    test("a first worktree, a spare and a returned tree all run the worktree's own packages", async () => {
      const { sandbox, repo, calls } = await installedWorkspace(manager);
      const first = await repo.provision('first');
      await expectOwnPackages(first);
      await sandbox.settle();
      calls();

      const second = await repo.provision('second');
      await expectOwnPackages(second);
      await sandbox.settle();
      const inode = statSync(first.file('node_modules')).ino;
      first.write({ 'node_modules/.vite/deps.json': first.path });
      await first.ok(['down']);
      expect(first.git('status', '--porcelain', '--ignored')).toBe('');
      await sandbox.settle();

      const third = await repo.provision('third');
      expect(statSync(third.file('node_modules')).ino).toBe(inode);
      expect(third.has('node_modules/.vite')).toBe(false);
      await expectOwnPackages(third);
      expect(calls()).toEqual([]);
      expect(await output(third, manager.program, 'run', 'tool')).toContain(third.path);
      await expectOwnPackages(third);
    });

    test('up puts back a package that was deleted by hand, and no edit made beside it is passed on', async () => {
      const { sandbox, repo, calls } = await installedWorkspace(manager, {
        files: { 'worktree.env.yaml': 'spares: 0\n' },
      });
      const tree = await repo.provision('first');
      await edit(tree, 'built');
      for (const deleted of [
        'node_modules/tool',
        'node_modules/tool/',
        'node_modules/.bin',
        'packages/app/node_modules/tool',
      ]) {
        await tree.exec('rm', ['-rf', deleted]);
        await tree.ok(['up']);
        await expectOwnPackages(tree);
      }
      calls();
      expect((await tree.json(['up'])).changes).toEqual([]);
      expect(calls()).toEqual([]);
      await expectOwnPackages(await repo.provision('second'));
      await sandbox.settle();
    });

    test('a write into a tree reaches no other checkout, and no later one', async () => {
      const { sandbox, repo } = await installedWorkspace(manager, {
        files: { 'worktree.env.yaml': 'spares: 0\n' },
      });
      const first = await repo.provision('first');
      const second = await repo.provision('second');
      await edit(first, 'tool');
      await edit(second, 'built');
      expect(await required(first, 'tool')).toBe('edited');
      expect([await required(repo, 'tool'), await required(repo, 'built')]).toEqual(['tool 1.0.0', 'built']);
      expect([await required(second, 'tool'), await required(first, 'built')]).toEqual([
        'tool 1.0.0',
        'built',
      ]);
      await expectOwnPackages(await repo.provision('third'));
      await sandbox.settle();
    });

    test('a debugging edit in the main checkout stays there, even after another install', async () => {
      const { repo, install } = await installedWorkspace(manager);
      // pnpm trusts a file in its store that changed within 100 ms of its download.
      await sleep(150);
      await edit(repo, 'tool');
      await install();
      await expectOwnPackages(await repo.provision('fix'));
    });

    test('packages that the main checkout installed without their scripts are built', async () => {
      const { repo } = await installedWorkspace(manager);
      await output(repo, 'sh', '-c', 'rm -rf node_modules packages/*/node_modules .yarn');
      await output(
        repo,
        manager.program,
        'install',
        manager.name === 'yarn' ? '--mode=skip-build' : '--ignore-scripts',
      );
      await expectOwnPackages(await repo.provision('built'));
    });

    test('a tree that comes back edited or with parts missing is mended', async () => {
      const { sandbox, repo } = await installedWorkspace(manager);
      const first = await repo.provision('first');
      await sandbox.settle();
      const file = await fileOf(first, 'built');
      const { atime, mtime } = statSync(file);
      await edit(first, 'built');
      utimesSync(file, atime, mtime);
      rmSync(await fileOf(first.at('packages/app'), 'tool'));
      rmSync(first.file('node_modules/tool'), { recursive: true });
      await first.ok(['down']);
      await sandbox.settle();
      await expectOwnPackages(await repo.provision('second'));
    });

    test('a changed lockfile gets its own dependencies, in a new worktree and in an old one', async () => {
      const { sandbox, repo, install } = await installedWorkspace(manager);
      const old = await repo.provision('old');
      await sandbox.settle();
      const author = repo.addWorktree('upgrade');
      await install(
        author.write({ 'package.json': repo.read('package.json').replace('"tool": "1', '"tool": "2') }),
      );

      const tree = repo.addWorktree('new');
      for (const checkout of [tree, old]) {
        checkout.git('merge', '--quiet', 'upgrade');
        await checkout.ok(['up']);
        expect(await required(checkout, 'tool')).toBe('tool 2.0.0');
        expect(checkout.git('status', '--porcelain')).toBe('');
      }
      await expectOwnPackages(await repo.provision('unchanged'));
    });

    test('a manifest that the lockfile does not cover fails, and changes no lockfile', async () => {
      const { repo } = await installedWorkspace(manager);
      repo.commit({
        'package.json': repo.read('package.json').replace('"built": ', '"located": "1.0.0", "built": '),
      });
      const tree = repo.addWorktree('stale');
      const { status, stderr } = await tree.wt(['up']);
      expect([status, tree.git('status', '--porcelain')]).toEqual([1, '']);
      expect(stderr).toContain('wt-env up');
      await tree.ok(['down']);
      expect(tree.git('status', '--porcelain', '--ignored')).toBe('');
    });

    for (const [owner, manifests, directory] of [
      ['the root', { root: { scripts: { postinstall: record('post') } } }, '.'],
      ['a workspace', { app: { scripts: { postinstall: record('post') } } }, 'packages/app'],
    ])
      test(`the lifecycle scripts of ${owner} run once in a reused tree`, async () => {
        const { sandbox, repo } = await installedWorkspace(manager, manifests);
        for (const name of ['first', 'second']) {
          const tree = await repo.provision(name);
          await tree.ok(['up']);
          expect(tree.at(directory).read('scripts.log')).toBe('post ');
          await expectOwnPackages(tree);
          await sandbox.settle();
        }
      });

    test("what a dependency generates from the project's source, or from its own path, is made afresh", async () => {
      const { sandbox, repo } = await installedWorkspace(manager, {
        root: { dependencies: { '@prisma/client': '1.0.0', located: '1.0.0' } },
        files: { 'schema.json': '"main"' },
      });
      for (const name of ['first', 'second']) {
        const tree = repo.addWorktree(name).write({ 'schema.json': `"${name}"` });
        await tree.ok(['up']);
        expect(await required(tree, '@prisma/client')).toBe(name);
        expect(await required(tree, 'located')).toContain(`${tree.path}/`);
        await sandbox.settle();
      }
    });

    test('a sparse checkout without one of the workspaces is installed, and its lockfile stays', async () => {
      const { sandbox, repo } = await installedWorkspace(manager);
      for (const name of ['first', 'second']) {
        const tree = repo.addWorktree(name);
        tree.git('sparse-checkout', 'set', 'packages/lib');
        await tree.ok(['up']);
        expect(await required(tree, 'lib')).toBe(tree.file('packages/lib/index.js'));
        expect([tree.has('packages/app'), tree.git('status', '--porcelain')]).toEqual([false, '']);
        await sandbox.settle();
      }
      await expectOwnPackages(await repo.provision('whole'));
    });

    test("what the project's script does to a package is done once in each worktree", async () => {
      // The main checkout's edit goes through a hard link into pnpm's store. pnpm overlooks one made within 100 ms.
      const post =
        "setTimeout(() => require('fs').appendFileSync(require.resolve('tool'), '// patched\\n'), 200);";
      const { sandbox, repo } = await installedWorkspace(manager, {
        root: { scripts: { postinstall: 'node post' } },
        files: { 'post.js': post },
      });
      for (const name of ['one', 'two']) {
        const tree = await repo.provision(name);
        const source = await tree.exec('node', [
          '-p',
          "require('fs').readFileSync(require.resolve('tool'), 'utf8')",
        ]);
        expect(source.stdout.match(/patched/g), name).toHaveLength(1);
        await sandbox.settle();
      }
    });

    test("a branch's patch reaches no other branch", async () => {
      const patch = `const fs = require('fs');
        const file = require.resolve('tool');
        if (fs.existsSync('patches/tool.patch')) { fs.rmSync(file); fs.copyFileSync('patches/tool.patch', file); }`;
      const { sandbox, repo } = await installedWorkspace(manager, {
        root: { scripts: { postinstall: 'node patch.js' } },
        files: { 'patch.js': patch },
      });
      const patched = repo
        .addWorktree('patched')
        .commit({ 'patches/tool.patch': "module.exports = 'patched';" });
      await patched.ok(['up']);
      expect(await required(patched, 'tool')).toBe('patched');
      await patched.ok(['down']);
      await sandbox.settle();
      await expectOwnPackages(await repo.provision('plain'));
    });
  });
}
