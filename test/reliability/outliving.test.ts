import { describe, expect, test } from 'vitest';
import { expectOwnPackages, installedWorkspace, NPM } from '../support/packages.ts';
import { findProgram } from '../support/programs.ts';
import { filesOf, snapshot } from '../support/snapshot.ts';
import { killAt } from './support/crashes.ts';
import { arrival, eventually, GATE, isRunning, open, start } from './support/gate.ts';
import { configured, itemsIn, lacksServers, smallProject, useServers } from './support/scenes.ts';

async function killWhen(condition, checkout, args) {
  const { child, ended } = start(checkout, args);
  const found = await condition();
  child.kill('SIGKILL');
  await ended;
  return found;
}

describe.each([
  ['an installer', { install: GATE }],
  ['a setup command', { setup: [GATE] }],
])('%s', (_title, config) => {
  test('that outlives a killed up is stopped before the next up starts another, and by down', async () => {
    const repo = configured(config);
    const { sandbox } = repo;
    const tree = repo.addWorktree('login');
    const before = await snapshot(repo);
    const first = await killWhen(() => arrival(sandbox), tree, ['up']);
    expect(await isRunning(first)).toBe(true);
    const second = await killWhen(() => arrival(sandbox, 2), tree, ['up']);
    expect([await isRunning(first), await isRunning(second)]).toEqual([false, true]);
    await tree.ok(['down']);
    await sandbox.settle();
    expect(await snapshot(repo)).toEqual(before);
  });
});

test('a teardown command that outlives a killed down does not run beside its successor', async () => {
  const tree = await configured({ teardown: [GATE] }).provision('login');
  const first = await killWhen(() => arrival(tree.sandbox), tree, ['down']);
  const again = tree.ok(['down']);
  await arrival(tree.sandbox, 2);
  expect(await isRunning(first)).toBe(false);
  open(tree.sandbox);
  await again;
});

test.each(['up', 'down', 'gc'])(
  "the copy of .env that a killed up made for Compose's model goes at the next %s",
  async (command) => {
    const repo = configured({}).commit({ 'compose.yaml': { services: { web: { image: 'x' } } } });
    const { sandbox } = repo;
    sandbox.env.TMPDIR = sandbox.write({ 'tmp/mine': '' }).file('tmp');
    sandbox.write({
      'bin/docker': `#!/bin/sh\ncase "$*" in *config*) ${GATE}; exit 1;; esac\necho 2.40.0\n`,
    });
    const tree = repo.addWorktree('login');
    await killWhen(() => arrival(sandbox), tree, ['up']);
    expect(Object.values(filesOf(sandbox.env.TMPDIR)).join()).toContain('PORT=3000');
    open(sandbox);
    await tree.wt([command]);
    expect(Object.keys(filesOf(sandbox.env.TMPDIR))).toEqual(['mine']);
  },
);

test('after a killed down, run refuses rather than reach the main checkout', async () => {
  const tree = await configured({}).provision('login');
  await killAt('before journal reverted env-file:.env #1', tree, ['down']);
  expect(await tree.wt(['run', '--', 'true'])).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('wt-env up'),
  });
});

test('a copy of the dependencies that outlives a killed up is stopped, and its half tree is not used', async () => {
  const { sandbox, repo } = await installedWorkspace(NPM, { files: { 'worktree.env.yaml': 'spares: 0\n' } });
  const cp = findProgram('cp');
  sandbox.write({
    'bin/cp': `#!/bin/sh\nif mkdir "$HOME/first" 2>/dev/null; then ${GATE}; fi\nexec ${cp} "$@"\n`,
  });
  const tree = repo.addWorktree('login');
  const copier = await killWhen(() => arrival(sandbox), tree, ['up']);
  await tree.ok(['up']);
  expect(await isRunning(copier)).toBe(false);
  await expectOwnPackages(tree);
});

test('a background copy that is killed halfway gives no worktree its half tree, and gc clears it away', async () => {
  const { sandbox, repo } = await installedWorkspace(NPM);
  const inBackground = `if ps -ww -o args= -p $PPID | grep -q background.js; then echo $PPID > "$HOME/job"; ${GATE}; fi`;
  sandbox.write({ 'bin/cp': `#!/bin/sh\n${findProgram('cp')} "$@"\n${inBackground}\n` });
  const first = await repo.provision('first');
  await arrival(sandbox);
  process.kill(Number(sandbox.read('home/job')), 'SIGKILL');
  open(sandbox);
  const second = await repo.provision('second');
  await expectOwnPackages(second);
  for (const tree of [first, second]) await repo.ok(['rm', tree.path]);
  await sandbox.settle();
  await repo.ok(['gc', '--force']);
  await sandbox.settle();
  const left = await sandbox.exec('find', [
    '.',
    '-name',
    'cli.js',
    '-path',
    '*/tool/*',
    '-not',
    '-path',
    './shop/[np]*',
    '-not',
    '-path',
    './registry/*',
  ]);
  expect(left.stdout).toBe('');
});

test.each([
  ['alone', (pid) => pid],
  ['with its git', (pid) => -pid],
])('a new that is killed %s during a slow checkout is finished by the next', async (_title, target) => {
  const repo = configured({}).commit({ '.gitattributes': 'big filter=slow\n', big: 'content' });
  repo.git('config', 'filter.slow.smudge', `if mkdir "$HOME/first" 2>/dev/null; then ${GATE}; fi; cat`);
  const { child, ended } = start(repo, ['new', 'login'], { detached: true });
  const filter = await arrival(repo.sandbox);
  process.kill(target(child.pid), 'SIGKILL');
  await ended;
  await repo.ok(['new', 'login']);
  const tree = repo.at('../shop.worktrees/login');
  expect([tree.read('big'), tree.git('status', '--porcelain'), await isRunning(filter)]).toEqual([
    'content',
    '',
    false,
  ]);
});

describe('Ctrl-C', () => {
  test.each([
    ['from the terminal, to the whole group', (pid) => process.kill(-pid, 'SIGINT'), 130],
    ['as SIGTERM from a host, to wt-env alone', (pid) => process.kill(pid, 'SIGTERM'), 143],
  ])('%s, stops the children and says how to resume', async (_title, interrupt, expected) => {
    // A shell's background job ignores SIGINT.
    const repo = configured({ install: `test -e "$HOME/open" || { sleep 600 & }; ${GATE}` });
    const tree = repo.addWorktree('login');
    const { child, ended } = start(tree, ['up'], { detached: true });
    await arrival(repo.sandbox);
    interrupt(child.pid);
    const { status, stderr } = await ended;
    expect([status, await repo.sandbox.processes()]).toEqual([expected, []]);
    expect(stderr).toMatch(/Interrupted.*run the same command again/s);
    open(repo.sandbox);
    expect((await tree.json(['up'])).worktree.state).toBe('ready');
  });

  test('that ends a teardown command before it reaches wt-env leaves the worktree too', async () => {
    const repo = configured({ teardown: ['(sleep 0.05; kill -INT $PPID) >/dev/null 2>&1 & kill -INT $$'] });
    const tree = await repo.provision('login');
    expect([(await repo.wt(['rm', 'login'])).status, tree.has('.env')]).toEqual([130, true]);
  });

  test('in a teardown command leaves the worktree for the next rm', async () => {
    const repo = configured({ teardown: [GATE] });
    const tree = await repo.provision('login');
    const { child, ended } = start(repo, ['rm', 'login'], { detached: true });
    await arrival(repo.sandbox);
    process.kill(-child.pid, 'SIGINT');
    expect([(await ended).status, tree.has('.env')]).toEqual([130, true]);
    open(repo.sandbox);
    await repo.ok(['rm', 'login']);
    expect(await arrival(repo.sandbox, 2)).toBeGreaterThan(0);
  });
});

describe.skipIf(lacksServers())('a CREATE DATABASE that still waits on the server', () => {
  const servers = useServers();
  const waiting = () =>
    servers.postgres.query(
      'postgres',
      "select from pg_stat_activity where query like 'create database%' and wait_event_type = 'Lock'",
    );

  /** An open transaction that comments on the source makes every clone of it wait. */
  async function blockedUp() {
    const { repo, look } = await smallProject(servers);
    const tree = repo.addWorktree('login');
    const before = await look();
    const blocker = await servers.postgres.connect('postgres');
    await blocker.query("begin; comment on database shop is 'busy'");
    const up = start(tree, ['up']);
    await eventually(async () => expect(await waiting()).toHaveLength(1));
    return { tree, look, before, blocker, up };
  }

  test.each(['SIGKILL', 'SIGINT'])('after %s makes no database once down has run', async (signal) => {
    const { tree, look, before, blocker, up } = await blockedUp();
    up.child.kill(signal);
    await up.ended;
    expect(await waiting()).toHaveLength(signal === 'SIGKILL' ? 1 : 0);
    await tree.ok(['down']);
    expect(await waiting()).toEqual([]);
    await blocker.end();
    expect(await look()).toEqual(before);
  });

  test('gives way to the next up, which makes one database', async () => {
    const { tree, blocker, up } = await blockedUp();
    up.child.kill('SIGKILL');
    await up.ended;
    const again = tree.json(['up']);
    await blocker.end();
    const name = (await again).worktree.databases.DATABASE_URL;
    expect(await servers.postgres.databases()).toEqual(['shop', name]);
    expect(await itemsIn(servers.postgres, name)).toEqual(['from main']);
  });
});
