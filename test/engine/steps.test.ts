import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { tempRepo } from '../support/sandbox.ts';
import { snapshot } from '../support/snapshot.ts';

const stateOf = async (repo) => (await repo.json(['ls'])).worktrees[0].state;
const withConfig = (config, local) =>
  tempRepo(
    { '.gitignore': '.env\n*.log\nok\n', 'worktree.env.yaml': config },
    { '.env': 'PORT=3000\n', ...local },
  );

describe('up and down', () => {
  test('down restores everything, also when run twice or with the config gone', async () => {
    const repo = withConfig('include: [.env, "*.log"]', { 'logs/a.log': 'a' });
    const tree = repo.addWorktree('login');
    const before = await snapshot(repo);
    expect((await tree.ok(['up'])).stdout).toBe('');
    expect((await repo.json(['ls'])).worktrees).toEqual([
      {
        name: 'login',
        path: tree.path,
        branch: 'login',
        state: 'ready',
        ports: { PORT: Number(tree.values().PORT) },
        urls: [`http://localhost:${tree.values().PORT}`],
        databases: {},
        composeProject: null,
        shared: [],
      },
    ]);
    tree.write({ 'worktree.env.yaml': '{{{' });
    await repo.ok(['down', tree.path]);
    await tree.ok(['down']);
    tree.git('checkout', '.');
    expect(await snapshot(repo)).toEqual(before);
    expect(await stateOf(repo)).toBe('unprovisioned');
  });

  test('in the main checkout both change nothing and exit 0', async () => {
    const repo = withConfig('setup: [touch ran.log]');
    const before = await snapshot(repo);
    await repo.ok(['up']);
    await repo.ok(['down']);
    expect(await snapshot(repo)).toEqual(before);
  });

  test('a dry run lists the changes, marks what is not allocated, and changes nothing', async () => {
    const repo = withConfig('setup: [touch ran.log]');
    const tree = repo.addWorktree('login');
    const before = await snapshot(repo);
    const plan = await tree.json(['up', '--dry-run']);
    expect(plan.worktree.ports).toEqual({ PORT: null });
    expect((await tree.ok(['up', '--dry-run'])).stdout).toMatch(/PORT +\(not allocated yet\)/);
    expect(await snapshot(repo)).toEqual(before);
    const labelsOf = ({ changes }) => changes.map(({ label }) => label).sort();
    expect(labelsOf(await tree.json(['up']))).toEqual(labelsOf(plan));
    const provisioned = await snapshot(repo);
    expect(labelsOf(await tree.json(['down', '--dry-run']))).toEqual(labelsOf(plan));
    expect(await snapshot(repo)).toEqual(provisioned);
  });

  test('--only and --skip leave the worktree partial until a whole up', async () => {
    const repo = withConfig('setup: [touch ran.log]');
    const tree = repo.addWorktree('login');
    await tree.ok(['up', '--only', 'ports']);
    expect([tree.has('.env'), tree.has('.env.worktree'), await stateOf(repo)]).toEqual([
      false,
      false,
      'partial',
    ]);
    await tree.ok(['up', '--skip', 'setup']);
    expect([tree.has('.env'), tree.has('ran.log'), await stateOf(repo)]).toEqual([true, false, 'partial']);
    await tree.ok(['up']);
    await tree.ok(['up', '--only', 'env']);
    expect([tree.has('ran.log'), await stateOf(repo)]).toEqual([true, 'ready']);
  });

  test('a failing install names the command, shows its output, and holds setup back', async () => {
    const repo = withConfig('install: echo no such package; test -e ok\nsetup: [touch ran.log]');
    const tree = repo.addWorktree('login');
    const { status, stderr } = await tree.wt(['up']);
    expect([status, tree.has('ran.log'), await stateOf(repo)]).toEqual([1, false, 'partial']);
    expect(stderr).toMatch(/install\| no such package.*exited with 1.*wt-env up/s);
    const { PORT } = tree.values();
    await tree.write({ ok: '' }).ok(['up']);
    expect([tree.has('ran.log'), tree.values().PORT, await stateOf(repo)]).toEqual([true, PORT, 'ready']);
  });
});

describe('setup and teardown', () => {
  test('setup runs once, with the values and no input, and again when the list changes', async () => {
    const tree = await withConfig('setup: [\'echo "$PORT$(cat)" >> ran.log\']').provision('login');
    await tree.ok(['up'], { input: 'typed' });
    expect(tree.read('ran.log')).toBe(`${tree.values().PORT}\n`);
    await tree.write({ 'worktree.env.yaml': 'setup: [echo again > ran.log]' }).ok(['up']);
    expect(tree.read('ran.log')).toBe('again\n');
  });

  test('a daemon that setup starts does not hold up up, and goes at down', async () => {
    const repo = withConfig('setup: ["sleep 600 &"]');
    const tree = await repo.provision('login');
    expect(await repo.sandbox.processes()).toHaveLength(1);
    await tree.ok(['down']);
    await repo.sandbox.settle();
  });

  test('the recorded teardown commands run first; one that fails is reported and blocks nothing', async () => {
    const tree = await withConfig('teardown: [exit 3, \'cp .env "$WT_NAME.log"\']').provision('login');
    const env = tree.read('.env');
    rmSync(tree.file('worktree.env.yaml'));
    expect((await tree.ok(['down'])).stderr).toContain('`exit 3` exited with 3');
    expect([tree.read('login.log'), tree.has('.env')]).toEqual([env, false]);
  });
});
