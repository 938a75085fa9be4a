import { rmSync } from 'node:fs';
import getPort, { portNumbers } from 'get-port';
import { describe, expect, test } from 'vitest';
import { claimsOf } from '../support/snapshot.ts';
import { asHost, parseToml, shop, stateOf } from './support.ts';

const steps = (pipeline) =>
  pipeline.flatMap((step) => (typeof step === 'string' ? step : Object.values(step)));
const gtrHook = (tree, name) =>
  tree.git('config', '--file', '.gtrconfig', '--get-all', `hooks.${name}`).split('\n');

/** How each host reads its file, and runs what it finds there. `own` is a project's earlier setup. */
const HOSTS = {
  codex: {
    own: (copy) => ({
      '.codex/environments/environment.toml': `version = 1\nname = "x"\n[setup]\nscript = '''\ncd "$CODEX_WORKTREE_PATH"\n${copy}\nexit 0\n'''\n`,
    }),
    commands(tree) {
      const { setup, cleanup } = parseToml(tree.read('.codex/environments/environment.toml'));
      return { up: [setup.script], down: [cleanup.script] };
    },
    variables: (repo, tree) => ({ CODEX_WORKTREE_PATH: tree.path, CODEX_SOURCE_TREE_PATH: repo.path }),
    runsInMain: true,
  },
  cursor: {
    own: (copy) => ({
      '.cursor/worktrees.json': { 'setup-worktree': 'set up.sh' },
      '.cursor/set up.sh': `#!/bin/sh\n${copy}\n`,
    }),
    commands: (tree) => ({ up: JSON.parse(tree.read('.cursor/worktrees.json'))['setup-worktree'] }),
    variables: (repo) => ({ ROOT_WORKTREE_PATH: repo.path }),
  },
  conductor: {
    own: (copy) => ({ '.conductor/settings.toml': `[scripts]\nsetup = "${copy} # share it"\n` }),
    commands(tree) {
      const { setup, archive } = parseToml(tree.read('.conductor/settings.toml')).scripts;
      return { up: [setup], down: [archive] };
    },
    variables: (repo, tree) => ({
      CONDUCTOR_ROOT_PATH: repo.path,
      CONDUCTOR_WORKSPACE_PATH: tree.path,
      CONDUCTOR_WORKSPACE_NAME: 'auth',
    }),
  },
  worktrunk: {
    own: (copy) => ({ '.config/wt.toml': `[pre-start]\nenv = "${copy}"\n` }),
    commands(tree) {
      const hooks = parseToml(tree.read('.config/wt.toml'));
      return { up: steps(hooks['pre-start']), down: steps(hooks['pre-remove']) };
    },
    variables: () => ({}),
  },
  gtr: {
    own: (copy) => ({ '.gtrconfig': `[hooks]\npostCreate = ${copy}` }),
    commands: (tree) => ({
      up: gtrHook(tree, 'postCreate'),
      down: gtrHook(tree, 'preRemove'),
      after: gtrHook(tree, 'postRemove'),
    }),
    variables: (repo, tree) => ({ REPO_ROOT: repo.path, WORKTREE_PATH: tree.path, BRANCH: 'auth' }),
  },
};

async function hosted(name, tracked = {}, local = {}) {
  const host = HOSTS[name];
  const repo = shop(tracked, local);
  await repo.ok(['hook', 'install', name]);
  const tree = repo.commit().addWorktree('auth');
  const commands = host.commands(tree);
  async function run(event, variables = {}, directory = host.runsInMain ? repo : tree) {
    for (const command of commands[event]) {
      const { status, stderr } = await asHost(directory, command, {
        ...host.variables(repo, tree),
        ...variables,
      });
      expect(status, stderr).toBe(0);
    }
  }
  return { repo, tree, run, commands };
}

describe.each(Object.keys(HOSTS))('%s', (name) => {
  test("provisions after the project's own setup, which links the main checkout's env file", async () => {
    const { repo, tree, run } = await hosted(
      name,
      HOSTS[name].own('ln -s ../../shop/.env .env && : > $HOME/own'),
    );
    await run('up');
    expect([await stateOf(tree), repo.sandbox.has('home/own'), repo.values().PORT]).toEqual([
      'ready',
      true,
      '3000',
    ]);
    expect(Number(tree.values().PORT)).toBeGreaterThan(10080);
  });
});

test.each(['codex', 'conductor', 'worktrunk', 'gtr'])(
  "%s's removal hook may run twice, or after the directory is gone",
  async (name) => {
    const { repo, tree, run, commands } = await hosted(name, {
      'worktree.env.yaml': 'teardown: [echo bye >> $HOME/log]',
    });
    await run('up');
    await run('down');
    await run('down');
    expect([claimsOf(repo.sandbox), tree.has('.env'), repo.sandbox.read('home/log')]).toEqual([
      {},
      false,
      'bye\n',
    ]);

    await run('up');
    const env = HOSTS[name].variables(repo, tree);
    // The shell is still in the directory when it goes.
    const gone = await tree.exec('sh', ['-c', `rm -rf "$PWD"; ${commands.down[0]}`], { env });
    expect(gone.status, gone.stderr).toBe(0);
    await run('down', {}, repo);
    repo.git('worktree', 'prune');
    // worktrunk names the worktree in no variable.
    if (name === 'worktrunk') await repo.ok(['gc']);
    expect(claimsOf(repo.sandbox)).toEqual({});
  },
);

test("Conductor's ports come from its range, also after git's hook gave others", async () => {
  const { tree, run } = await hosted(
    'conductor',
    {},
    { '.env': 'PORT=3000\nAPP_URL=http://localhost:3000\n' },
  );
  await tree.ok(['hook', 'run', 'git']);
  const first = await getPort({ port: portNumbers(55100, 55900) });
  await run('up', { CONDUCTOR_PORT: String(first) });
  await tree.ok(['up']);
  expect(tree.values()).toEqual({ PORT: String(first), APP_URL: `http://localhost:${first}` });
  const bad = await tree.wt(['hook', 'run', 'conductor', 'up'], { env: { CONDUCTOR_PORT: '80a' } });
  expect(bad).toMatchObject({ status: 2, stderr: expect.stringContaining('CONDUCTOR_PORT') });
});

test("when the project's own archive script fails, the worktree keeps what it has", async () => {
  const { repo, tree, run, commands } = await hosted('conductor', {
    '.conductor/settings.toml': 'scripts.archive = "false"\n',
  });
  await run('up');
  expect((await asHost(tree, commands.down[0], HOSTS.conductor.variables(repo, tree))).status).toBe(1);
  expect(await stateOf(tree)).toBe('ready');
});

test('gtr takes nothing from a worktree that git may refuse to remove, until it has gone', async () => {
  const { repo, tree, run } = await hosted('gtr');
  await run('up');
  tree.write({ 'work.txt': 'unsaved' });
  await run('down');
  expect(await stateOf(tree)).toBe('ready');
  rmSync(tree.path, { recursive: true });
  repo.git('worktree', 'prune');
  await run('after', {}, repo);
  expect(claimsOf(repo.sandbox)).toEqual({});
});
