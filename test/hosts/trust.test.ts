import { readdirSync } from 'node:fs';
import { expect, test } from 'vitest';
import { contextOf, fire, shop, stateOf } from './support.ts';

const mark = (name) => `touch "$HOME/ran-${name}"`;
const ran = (repo) => readdirSync(repo.sandbox.file('home')).filter((name) => name.startsWith('ran-'));

/** A repository with every hook, and a branch `fork` that brings code of its own. */
async function withFork(tracked = {}) {
  const repo = shop(tracked);
  repo.sandbox.env.npm_config_offline = 'true';
  repo.git('switch', '--quiet', '-c', 'fork');
  repo.commit({
    'worktree.env.yaml': { setup: [mark('setup')], teardown: [mark('teardown')] },
    'package.json': { name: 'shop', scripts: { postinstall: mark('postinstall') } },
    'package-lock.json': {
      name: 'shop',
      lockfileVersion: 3,
      packages: { '': { name: 'shop', hasInstallScript: true } },
    },
    'down.sh': mark('script'),
  });
  repo.git('switch', '--quiet', 'main');
  await repo.ok(['hook', 'install', '--create']);
  return repo;
}

test("no hook runs a fork's setup, teardown or postinstall, until up is typed", async () => {
  const repo = await withFork();
  const tree = repo.sandbox.at('fork');
  repo.git('worktree', 'add', '--quiet', tree.path, 'fork');
  expect(Number(tree.values().PORT)).toBeGreaterThan(10080);
  expect(contextOf(await fire(repo, tree, 'SessionStart'))).toContain(
    'Ask the user before you run `wt-env up`',
  );
  for (const host of ['codex', 'cursor', 'conductor', 'worktrunk', 'gtr'])
    for (const event of ['up', 'down']) await tree.ok(['hook', 'run', host, event]);
  repo.git('branch', 'worktree-theirs', 'fork');
  const { stdout } = await fire(repo, repo, 'WorktreeCreate', { name: 'theirs' });
  expect((await fire(repo, repo, 'WorktreeRemove', { worktree_path: stdout.trim() })).status).toBe(0);
  expect(ran(repo)).toEqual([]);

  await tree.ok(['up']);
  await tree.ok(['hook', 'run', 'codex', 'down']);
  expect(ran(repo)).toEqual(['ran-postinstall', 'ran-setup', 'ran-teardown']);
});

test('a fork that is checked out in a trusted worktree is not run either', async () => {
  const repo = await withFork({ 'worktree.env.yaml': 'teardown: [sh down.sh]\n', 'down.sh': 'true' });
  const tree = repo.addWorktree('mine');
  await tree.ok(['up']);
  tree.git('switch', '--quiet', 'fork');
  await fire(repo, tree, 'SessionStart');
  await tree.ok(['hook', 'run', 'cursor', 'up']);
  const removal = await fire(repo, repo, 'WorktreeRemove', { worktree_path: tree.path });
  expect(removal).toMatchObject({
    status: 0,
    stderr: expect.stringContaining('teardown commands did not run'),
  });
  expect(ran(repo)).toEqual([]);
});

test('while a database is shared without the config saying so, hooks skip setup', async () => {
  const setup = [mark('setup')];
  const repo = shop(
    { 'worktree.env.yaml': { setup } },
    { '.env': 'DATABASE_URL=postgres://app:s3cret@db.invalid/shop\n' },
  );
  await repo.ok(['hook', 'install', '--create']);
  const tree = repo.addWorktree('a');
  expect(contextOf(await fire(repo, tree, 'SessionStart'))).toContain(
    'Setup did not run: it could change DATABASE_URL',
  );
  expect(ran(repo)).toEqual([]);

  repo.commit({ 'worktree.env.yaml': { setup, databases: { DATABASE_URL: 'shared' } } });
  expect([await stateOf(repo.addWorktree('b')), ran(repo)]).toEqual(['ready', ['ran-setup']]);
});
