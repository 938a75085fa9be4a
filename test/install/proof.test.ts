import { chmodSync, cpSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import {
  expectOwnPackages,
  installedWorkspace,
  NODE_MANAGERS,
  NPM,
  output,
  required,
} from '../support/packages.ts';
import { lacks } from '../support/programs.ts';
import { tempRepo } from '../support/sandbox.ts';

const PNPMS = NODE_MANAGERS.filter(({ program }) => program === 'pnpm');
const commandsOf = (calls) => calls().map((call) => call.split(' ')[0]);
const append = (word) => `node -e "require('fs').appendFileSync('scripts.log', '${word} ')"`;

describe("the main checkout's npm tree", () => {
  test('is copied without running npm, and without its caches', async () => {
    const { repo, calls } = await installedWorkspace(NPM);
    repo.write({
      'node_modules/.cache/babel/a.json': '{}',
      'packages/app/node_modules/.vite/deps.json': '{}',
    });
    const tree = await repo.provision('copy');
    expect(calls()).toEqual([]);
    expect([tree.has('node_modules/.cache'), tree.has('packages/app/node_modules/.vite')]).toEqual([
      false,
      false,
    ]);
    await expectOwnPackages(tree);
    await output(tree, 'npm', 'ls', '--all');
  });

  test.each([
    ['a file is added', (repo) => repo.write({ 'node_modules/tool/lib/debug.js': '' })],
    ['a file is deleted', (repo) => rmSync(repo.file('node_modules/tool/lib/extra.js'))],
    ['a package is deleted', (repo) => rmSync(repo.file('node_modules/leaf'), { recursive: true })],
    ['a package is added by hand', (repo) => repo.write({ 'node_modules/stray/index.js': '' })],
    ['the bins are deleted', (repo) => rmSync(repo.file('node_modules/.bin'), { recursive: true })],
    ['a program loses its mode', (repo) => chmodSync(repo.file('node_modules/tool/cli.js'), 0o644)],
    [
      'an older file is moved in',
      (repo) =>
        renameSync(
          repo.sandbox.file('registry/tool-2.0.0/package/index.js'),
          repo.file('node_modules/tool/index.js'),
        ),
    ],
    [
      'a package is linked for development',
      (repo) => {
        rmSync(repo.file('node_modules/tool'), { recursive: true });
        symlinkSync(repo.sandbox.file('registry/tool-2.0.0/package'), repo.file('node_modules/tool'));
      },
    ],
    [
      'a package is installed without saving',
      (repo) => output(repo, 'npm', 'install', '--no-save', 'located'),
    ],
  ])('is mended when %s', async (_, change) => {
    const { repo, calls } = await installedWorkspace(NPM);
    const listing = (checkout) => output(checkout, 'sh', '-c', 'find node_modules ! -name ".wt-env*" | sort');
    const pristine = await listing(repo);
    await change(repo);
    const changed = await listing(repo);
    calls();
    const tree = await repo.provision('mended');
    expect(commandsOf(calls)).toEqual(['install']);
    expect([await listing(tree), await listing(repo)]).toEqual([pristine, changed]);
    await expectOwnPackages(tree);
  });

  test('is completed when it lacks the development packages', async () => {
    const { repo } = await installedWorkspace(NPM, { root: { devDependencies: { located: '1.0.0' } } });
    await output(repo, 'npm', 'ci', '--omit=dev');
    expect((await repo.provision('full')).has('node_modules/located/index.js')).toBe(true);
  });

  test.each([
    ['an upgrade', ['install', '--save-exact', 'tool@2.0.0']],
    ['a removal', ['uninstall', 'tool']],
    ['another package under the same name', ['install', '--save-exact', 'tool@npm:located@1.0.0']],
  ])('is not taken for installed after %s in the lockfile alone', async (_, args) => {
    const { repo } = await installedWorkspace(NPM);
    await output(repo, 'npm', ...args, '--package-lock-only');
    const tree = await repo.commit().provision('locked');
    const fresh = repo.addWorktree('fresh');
    await output(fresh, 'npm', 'ci');
    const manifests = (checkout) =>
      output(checkout, 'sh', '-c', 'cat node_modules/*/package.json; ls node_modules/.bin');
    expect(await manifests(tree)).toBe(await manifests(fresh));
  });

  test("gives no git dependency's earlier commit after a change to the lockfile alone", async () => {
    const { sandbox, repo } = await installedWorkspace(NPM);
    const files = { 'package.json': { name: 'fork', version: '1.0.0' }, 'index.js': 'module.exports = 1;' };
    const fork = sandbox.repository(files, {}, 'fork');
    const atHead = () => `git+file://${fork.path}#${fork.git('rev-parse', 'HEAD')}`;
    rmSync(repo.file('node_modules'), { recursive: true });
    await output(repo, 'npm', 'install', atHead());
    fork.commit({ 'index.js': 'module.exports = 2;' });
    await output(repo, 'npm', 'install', '--package-lock-only', atHead());
    expect(await required(await repo.commit().provision('newer'), 'fork')).toBe('2');
  });

  test('gives no edit that was made between an aborted install and the next', async () => {
    const { repo } = await installedWorkspace(NPM);
    await repo.exec('npm', ['ci'], { env: { ABORT_INSTALL: '1' }, detached: true });
    repo.write({ 'node_modules/tool/index.js': "module.exports = 'edited';" });
    await output(repo, 'npm', 'install');
    await expectOwnPackages(await repo.provision('clean'));
  });

  test('gives no addon that was built for another Node', async () => {
    const addon = 'node_modules/built/build/Release/addon.node';
    const build = `require('fs').mkdirSync('build/Release', { recursive: true });
      require('fs').writeFileSync('build/Release/addon.node', '\\x7fELF node_register_module_v1');`;
    const { sandbox, repo } = await installedWorkspace(NPM);
    sandbox.write({ 'old-node.cjs': `if (process.env.npm_package_name === 'built') { ${build} }` });
    await repo.exec('npm', ['ci'], { env: { NODE_OPTIONS: `--require ${sandbox.file('old-node.cjs')}` } });
    expect([repo.has(addon), (await repo.provision('fresh')).has(addon)]).toEqual([true, false]);
  });

  test("is not used under another .npmrc than the branch's", async () => {
    const { repo, calls } = await installedWorkspace(NPM);
    const tree = repo.addWorktree('config').commit({ '.npmrc': 'ignore-scripts=true\n' });
    await tree.ok(['up']);
    expect([commandsOf(calls), tree.has('node_modules/built/out.json')]).toEqual([['ci'], false]);
  });
});

test("a manager that only the main checkout's node_modules has installs the worktree", async () => {
  const files = { 'package.json': {}, 'bun.lock': '' };
  const repo = tempRepo(files, { 'node_modules/.bin/bun': '#!/bin/sh\nmkdir node_modules\n' });
  const tree = repo.addWorktree('local');
  await tree.ok(['up'], { env: { PATH: `${repo.file('node_modules/.bin')}:${repo.sandbox.env.PATH}` } });
  expect(tree.has('node_modules')).toBe(true);
});

describe('after a reuse', () => {
  test("npm's lifecycle scripts run once each, in npm's order", async () => {
    const events = ['preinstall', 'install', 'postinstall', 'prepublish', 'preprepare', 'prepare'];
    const scripts = Object.fromEntries(events.map((event) => [event, append(event)]));
    const { repo, calls } = await installedWorkspace(NPM, { root: { scripts } });
    const tree = await repo.provision('scripts');
    expect(commandsOf(calls)).toEqual(['run', 'run', 'run']);
    expect(tree.read('scripts.log')).toBe(repo.read('scripts.log'));
  });

  test('no script runs for a user who has turned them off', async () => {
    const files = { '.npmrc': 'ignore-scripts=true\n' };
    const { repo } = await installedWorkspace(NPM, {
      root: { scripts: { prepare: append('prepare') } },
      files,
    });
    expect((await repo.provision('quiet')).has('scripts.log')).toBe(false);
  });

  test('hooks in an ignored directory that the install creates run in the new worktree', async () => {
    const prepare = 'mkdir -p .husky/_ && cp hook .husky/_/pre-commit && git config core.hooksPath .husky/_';
    const { repo } = await installedWorkspace(NPM, {
      root: { scripts: { prepare: `${prepare} && echo '*' > .husky/_/.gitignore` } },
      files: { hook: '#!/bin/sh\ntouch hook.log\n' },
    });
    const tree = await repo.provision('hooked');
    expect(tree.commit().has('hook.log')).toBe(true);
    await tree.ok(['down']);
    expect(tree.has('.husky')).toBe(false);
  });

  test.each([
    ['install: false', { 'worktree.env.yaml': 'install: false\n' }, []],
    ['a skipped install', {}, ['--skip', 'install']],
  ])("husky's hooks are named as missing under %s", async (_, files, args) => {
    const prepare = "mkdir -p .husky/_ && echo '*' > .husky/_/.gitignore";
    const { repo } = await installedWorkspace(NPM, {
      root: { scripts: { prepare } },
      files: { '.husky/pre-commit': '', ...files },
    });
    const tree = repo.addWorktree('unhooked');
    expect((await tree.ok(['up', ...args])).stderr).toContain("Husky's git hooks do not run");
    await output(tree, 'npm', 'run', 'prepare');
    expect((await tree.ok(['up', ...args])).stderr).not.toContain('Husky');
  });

  test("a workspace's program is executable even if git has it without the bit", async () => {
    const { repo } = await installedWorkspace(NPM);
    const tree = repo.addWorktree('mode');
    chmodSync(tree.file('packages/lib/cli.js'), 0o644);
    await tree.ok(['up']);
    await expectOwnPackages(tree);
  });
});

describe('a worktree that has its packages', () => {
  test('keeps them when a script is added, or the user installs one more', async () => {
    const { repo, calls } = await installedWorkspace(NPM);
    const tree = await repo.provision('busy');
    tree.write({ 'node_modules/.cache/in-use': '' });
    await output(tree, 'npm', 'pkg', 'set', 'scripts.test=true');
    await tree.ok(['up']);
    await output(tree, 'npm', 'install', 'located');
    calls();
    await tree.ok(['up']);
    expect([calls(), tree.has('node_modules/.cache/in-use')]).toEqual([[], true]);
  });

  test('gets the new version when the user has changed the lockfile alone', async () => {
    const { repo } = await installedWorkspace(NPM);
    const tree = await repo.provision('locked');
    await output(tree, 'npm', 'install', '--package-lock-only', 'tool@2.0.0');
    await tree.ok(['up']);
    expect(await required(tree, 'tool')).toBe('tool 2.0.0');
  });

  test('gets them again after node_modules is deleted', async () => {
    const { repo } = await installedWorkspace(NPM);
    const tree = await repo.provision('deleted');
    rmSync(tree.file('node_modules'), { recursive: true });
    await tree.ok(['up']);
    await expectOwnPackages(tree);
  });

  test('keeps a node_modules that was there before, at down', async () => {
    const { repo } = await installedWorkspace(NPM);
    const tree = repo.addWorktree('own');
    await output(tree, 'npm', 'ci');
    await tree.ok(['up']);
    await tree.ok(['down']);
    await expectOwnPackages(tree);
  });

  test('resumes after a failed script', async () => {
    const { repo } = await installedWorkspace(NPM, {
      root: { scripts: { postinstall: 'test ! -e broken.log' } },
    });
    const tree = repo.addWorktree('fails').write({ 'broken.log': '' });
    expect((await tree.wt(['up'])).status).toBe(1);
    rmSync(tree.file('broken.log'));
    await tree.ok(['up']);
    await expectOwnPackages(tree);
  });
});

describe('a linked node_modules', () => {
  test.each(['node_modules', 'packages/app/node_modules'])('at %s stops the install', async (link) => {
    const { repo, calls } = await installedWorkspace(NPM);
    const tree = repo.addWorktree('linked');
    symlinkSync(repo.file(link), tree.file(link));
    const { stderr } = await tree.ok(['up']);
    await tree.ok(['down']);
    expect(stderr).toContain(link);
    expect([calls(), tree.has(link)]).toEqual([[], true]);
    await expectOwnPackages(repo);
  });

  test('that the config asks for, with workspaces, gets a warning', async () => {
    const { repo } = await installedWorkspace(NPM, {
      files: { 'worktree.env.yaml': 'symlink: [node_modules]' },
    });
    expect((await repo.addWorktree('linked').ok(['up'])).stderr).toContain("runs the main checkout's code");
  });

  test('that replaced ours stays at down, with what it leads to', async () => {
    const { sandbox, repo } = await installedWorkspace(NPM);
    const tree = await repo.provision('swapped');
    await sandbox.settle();
    rmSync(tree.file('node_modules'), { recursive: true });
    symlinkSync(repo.file('node_modules'), tree.file('node_modules'));
    await tree.ok(['down']);
    await sandbox.settle();
    await expectOwnPackages(repo);
  });
});

for (const PNPM of PNPMS)
  describe.skipIf(lacks(PNPM.path, `${PNPM.package} from npm`))(`${PNPM.name}'s paths and links`, () => {
    test('lead to the global virtual store from any depth, which is reported as shared', async () => {
      const settings = { ...PNPM.files['pnpm-workspace.yaml'], enableGlobalVirtualStore: true };
      const { sandbox, repo } = await installedWorkspace(PNPM, {
        files: { 'pnpm-workspace.yaml': settings },
      });
      for (const name of ['a', 'feat/deep/c']) {
        const tree = await repo.provision(name);
        expect(await required(tree, 'tool')).toBe('tool 1.0.0');
        expect((await tree.ok(['status'])).stdout).toMatch(/node_modules.*global store/);
        await sandbox.settle();
      }
    });

    test("that leave the main checkout's tree are not copied to another depth", async () => {
      const { repo } = await installedWorkspace(PNPM);
      rmSync(repo.file('node_modules'), { recursive: true });
      await output(repo, 'pnpm', 'install', '--config.enableGlobalVirtualStore=true');
      await expectOwnPackages(await repo.provision('feat/deep/c'));
    });

    test('stay private when pnpm ignores the flag that asks for copies', async () => {
      const { sandbox, repo } = await installedWorkspace(PNPM);
      rmSync(repo.file('node_modules'), { recursive: true });
      sandbox.write({ 'bin/pnpm': sandbox.read('bin/pnpm').replace('"$@"', 'install --frozen-lockfile') });
      await expectOwnPackages(await repo.provision('private'));
    });

    test("are right in a copy that a host's script made", async () => {
      const { repo } = await installedWorkspace(PNPM);
      const tree = repo.addWorktree('copied');
      cpSync(repo.file('node_modules'), tree.file('node_modules'), {
        recursive: true,
        verbatimSymlinks: true,
      });
      await tree.ok(['up']);
      await expectOwnPackages(tree);
      expect((await tree.exec('grep', ['-rlF', repo.path, 'node_modules'])).stdout).toBe('');
    });

    test('are right after a move to a path with spaces and other letters', async () => {
      const { sandbox, repo } = await installedWorkspace(PNPM);
      const tree = await repo.provision('moved');
      await sandbox.settle();
      const moved = sandbox.at('trees/größer (1) & more');
      repo.git('worktree', 'move', tree.path, moved.path);
      await moved.ok(['up']);
      await expectOwnPackages(moved);
    });

    test('that pnpm hoisted are all there, though the main checkout has lost one', async () => {
      const { repo } = await installedWorkspace(PNPM);
      const link = 'node_modules/.pnpm/node_modules/leaf';
      rmSync(repo.file(link));
      expect((await repo.provision('hoisted')).has(link)).toBe(true);
    });

    test("a folder that pnpm copies into the tree comes from the worktree's branch", async () => {
      const { sandbox, repo } = await installedWorkspace(PNPM, {
        root: { dependencies: { local: 'file:./local' } },
        files: {
          'local/package.json': { name: 'local', version: '1.0.0' },
          'local/index.js': 'module.exports = 0;',
        },
      });
      for (const name of ['first', 'second']) {
        const tree = repo.addWorktree(name).commit({ 'local/index.js': `module.exports = '${name}';` });
        await tree.ok(['up']);
        expect(await required(tree, 'local')).toBe(name);
        await sandbox.settle();
      }
    });

    // pnpm 12 builds after the mark that dates its install, so its built packages are fetched again.
    if (PNPM.name !== 'pnpm-12')
      test("survive other projects' installs from the same store", async () => {
        const { repo, install, calls } = await installedWorkspace(PNPM);
        await install(repo.addWorktree('elsewhere'));
        const tree = repo.addWorktree('offline');
        rmSync(repo.sandbox.file('home/.local/share/pnpm'), { recursive: true });
        await tree.ok(['up'], { env: { npm_config_offline: 'true', pnpm_config_offline: 'true' } });
        expect(commandsOf(calls)).toEqual(['install']);
        await expectOwnPackages(tree);
      });
  });
