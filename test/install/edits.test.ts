import { appendFileSync, cpSync, mkdirSync, readdirSync, readlinkSync, rmSync, symlinkSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { expireSpares } from '../../src/features/dependencies/packages/spares.ts';
import { withLock } from '../../src/system/lock.ts';
import {
  expectOwnPackages,
  installedWorkspace,
  managerNamed,
  NPM,
  output,
  required,
} from '../support/packages.ts';
import { lacks } from '../support/programs.ts';
import { Checkout } from '../support/sandbox.ts';

const ADD_FLAGS = {
  'pnpm-12': ['-w', '--ignore-scripts'],
  'yarn-classic': ['-W', '--ignore-scripts'],
  yarn: ['--mode=skip-build'],
};
const EDIT = '// my fix\n';
const edit = (tree) => appendFileSync(tree.file('node_modules/tool/index.js'), EDIT);
const setAside = ({ warnings }) => warnings.filter(({ kind }) => kind === 'set-aside');
const subjectsOf = (report) => setAside(report).map(({ subject }) => subject);

/** The report names one package, and its folder has the edit. */
function expectEditKept(tree, report) {
  expect(subjectsOf(report)).toEqual([expect.stringMatching(/node_modules\/tool$/)]);
  const [{ subject, detail }] = setAside(report);
  expect(new Checkout(tree.sandbox, detail).read(`${subject}/index.js`)).toContain(EDIT);
}

/** A branch `upgrade` on which the root has tool 2. */
async function withUpgrade(manager, options) {
  const workspace = await installedWorkspace(manager, options);
  const { repo, install } = workspace;
  const manifest = repo.read('package.json').replace('"tool": "1', '"tool": "2');
  await install(repo.addWorktree('upgrade').write({ 'package.json': manifest }));
  return workspace;
}

for (const manager of ['npm', 'pnpm-12', 'yarn-classic', 'yarn', 'bun'].map(managerNamed)) {
  describe.skipIf(lacks(manager.path, `${manager.package} from npm`))(manager.name, () => {
    test('an edited package is recoverable and named after a lockfile change, and nothing else is', async () => {
      const { repo } = await withUpgrade(manager);
      const tree = await repo.provision('fix');
      edit(tree);
      tree.git('merge', '--quiet', 'upgrade');
      expectEditKept(tree, await tree.json(['up']));
      expect(await required(tree, 'tool')).toBe('tool 2.0.0');
      expect(subjectsOf(await tree.json(['down']))).toEqual([]);
    });

    test("what the user's own install, a cache or the project's script wrote is no edit", async () => {
      const postinstall = `node -e "fs.writeFileSync('node_modules/built/where.txt', process.cwd())"`;
      const { repo } = await withUpgrade(manager, { root: { scripts: { postinstall } } });
      const tree = await repo.provision('busy');
      tree.write({ 'node_modules/.cache/babel/a.json': '{}' });
      await output(
        tree,
        manager.program,
        'add',
        'tool@2.0.0',
        'leaf',
        ...(ADD_FLAGS[manager.name] ?? ['--ignore-scripts']),
      );
      expect(subjectsOf(await tree.json(['down']))).toEqual([]);
    });
  });
}

describe('an edited package is recoverable and named', () => {
  test('when a damaged tree is replaced', async () => {
    const tree = await (await installedWorkspace(NPM)).repo.provision('damaged');
    edit(tree);
    rmSync(tree.file('node_modules/leaf'), { recursive: true });
    expectEditKept(tree, await tree.json(['up']));
    await expectOwnPackages(tree);
  });

  test("when npm ci replaces the user's own tree", async () => {
    const tree = (await installedWorkspace(NPM)).repo.addWorktree('own');
    await output(tree, 'npm', 'ci');
    edit(tree);
    expectEditKept(tree, await tree.json(['up']));
  });

  test('when it was made after a failed install', async () => {
    const root = { scripts: { postinstall: 'test ! -e broken.log' } };
    const tree = (await installedWorkspace(NPM, { root })).repo.addWorktree('fails');
    expect((await tree.write({ 'broken.log': '' }).wt(['up'])).status).toBe(1);
    edit(tree);
    rmSync(tree.file('broken.log'));
    expectEditKept(tree, await tree.json(['up']));
  });

  test("when the config's install command runs again", async () => {
    const { repo } = await withUpgrade(NPM, { files: { 'worktree.env.yaml': 'install: npm ci\n' } });
    const tree = await repo.provision('custom');
    edit(tree);
    tree.git('merge', '--quiet', 'upgrade');
    expectEditKept(tree, await tree.json(['up']));
  });

  const PNPM = managerNamed('pnpm-12');
  test.skipIf(lacks(PNPM.path, 'pnpm@12 from npm'))('when a copied tree is rebuilt', async () => {
    const { repo } = await installedWorkspace(PNPM);
    const tree = repo.addWorktree('copied');
    cpSync(repo.file('node_modules'), tree.file('node_modules'), { recursive: true, verbatimSymlinks: true });
    await tree.ok(['up', '--skip', 'install']);
    edit(tree);
    expectEditKept(tree, await tree.json(['up']));
  });

  test.each([0, 1])('at rm, with spares: %i, though the user has installed since', async (spares) => {
    const { repo } = await installedWorkspace(NPM, { files: { 'worktree.env.yaml': `spares: ${spares}\n` } });
    const tree = await repo.provision('gone');
    edit(tree);
    await output(tree, 'npm', 'install', '--no-save', 'located');
    expectEditKept(tree, await repo.json(['rm', tree.path]));
  });

  test('at down, as are a package that was cloned there and one that was linked', async () => {
    const { sandbox, repo } = await installedWorkspace(NPM);
    const tree = await repo.provision('linked');
    const fork = sandbox.repository({ 'index.js': '' }, {}, 'fork');
    tree.git('clone', '--quiet', fork.path, 'node_modules/@mine/fork');
    symlinkSync(fork.path, tree.file('node_modules/linked'));
    edit(tree);
    const report = await tree.json(['down']);
    expect(subjectsOf(report)).toEqual(
      ['@mine/fork', 'linked', 'tool'].map((name) => `node_modules/${name}`),
    );
    const kept = new Checkout(sandbox, setAside(report)[0].detail).at('node_modules');
    expect(kept.at('@mine/fork').git('rev-parse', 'HEAD')).toBe(fork.git('rev-parse', 'HEAD'));
    expect([readlinkSync(kept.file('linked')), fork.has('index.js')]).toEqual([fork.path, true]);
  });

  test('after rm of a large tree: by the background job, and in the next command', async () => {
    const { sandbox, repo } = await installedWorkspace(NPM);
    const tree = await repo.provision('large');
    edit(tree);
    for (let index = 0; index < 100; index++) mkdirSync(tree.file(`node_modules/empty-${index}`));
    expect(subjectsOf(await repo.json(['rm', tree.path]))).toEqual([]);
    await sandbox.settle();
    const next = repo.addWorktree('next');
    const [{ subject, detail }] = setAside(await next.json(['up']));
    expect(subject).toBe('node_modules/tool of large');
    expect(new Checkout(sandbox, detail).read('node_modules/tool/index.js')).toContain(EDIT);
    await expectOwnPackages(next);
  });
});

test.each([
  ['the next worktree takes', (repo) => repo.provision('next')],
  ['gc deletes', (_repo, repositoryId) => expireSpares(repositoryId, { all: true })],
])("a removed worktree's edit is kept when %s its tree before any job has", async (_, meet) => {
  const { sandbox, repo } = await installedWorkspace(NPM);
  vi.stubEnv('XDG_STATE_HOME', sandbox.env.XDG_STATE_HOME);
  onTestFinished(() => vi.unstubAllEnvs());
  const tree = await repo.provision('large');
  await sandbox.settle();
  const [repositoryId] = readdirSync(sandbox.file('state/wt-env/spares'));
  await expireSpares(repositoryId, { all: true });
  edit(tree);
  for (let index = 0; index < 100; index++) mkdirSync(tree.file(`node_modules/empty-${index}`));
  await withLock(`spares-${repositoryId}`, async () => {
    await repo.ok(['rm', tree.path]);
    await meet(repo, repositoryId);
    const [folder] = readdirSync(sandbox.file('state/wt-env/removed'));
    expect(sandbox.read(`state/wt-env/removed/${folder}/node_modules/tool/index.js`)).toContain(EDIT);
  });
});

test("an edit in the user's own tree is recoverable though npm has run since", async () => {
  const { repo } = await installedWorkspace(NPM);
  const tree = repo.addWorktree('own');
  await output(tree, 'npm', 'ci');
  await sleep(1000);
  edit(tree);
  await output(tree, 'npm', 'install', '--no-save');
  expect((await repo.json(['rm', '--force', tree.path])).recoverable.paths).toContain('node_modules/tool');
});
