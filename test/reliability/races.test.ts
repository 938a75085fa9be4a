import { describe, expect, test } from 'vitest';
import { Sandbox } from '../support/sandbox.ts';
import { claimsOf, journalsOf, recoverableOf, snapshot } from '../support/snapshot.ts';
import { LONG, PATIENCE } from './support/effort.ts';
import { arrival, eventually, GATE, open, start } from './support/gate.ts';
import { configured, itemsIn, lacksServers, seed, smallProject, useServers } from './support/scenes.ts';

const ROUNDS = LONG ? 20 : 2;

/** Starts a command, and comes back once it waits for the worktree's lock. */
async function queue(checkout, args) {
  const { output, ended } = start(checkout, args);
  await eventually(() => expect(output.stderr).toMatch(/waiting/i));
  return { ended };
}

describe.skipIf(lacksServers())('at the same time', { timeout: PATIENCE }, () => {
  const servers = useServers();

  test('three up in one worktree make one of everything, and run setup once', async () => {
    const { repo, sandbox, look } = await smallProject(servers, { setup: ['echo ran >> "$HOME/set-up"'] });
    const tree = repo.addWorktree('login');
    const before = await look();
    for (let round = 1; round <= ROUNDS; round++) {
      const [first, ...others] = await Promise.all([1, 2, 3].map(() => tree.json(['up'])));
      expect(others.map(({ worktree }) => worktree)).toEqual([first.worktree, first.worktree]);
      expect(await servers.postgres.databases()).toEqual(['shop', first.worktree.databases.DATABASE_URL]);
      expect(sandbox.read('home/set-up')).toBe('ran\n'.repeat(round));
      await Promise.all([tree.ok(['down']), tree.ok(['down'])]);
      expect(await look()).toEqual(before);
    }
  });

  test('up, down and gc leave a worktree wholly up or wholly down', async () => {
    const { repo, look } = await smallProject(servers);
    const tree = repo.addWorktree('login');
    const before = await look();
    for (let round = 0; round < 2 * ROUNDS; round++) {
      const commands = [['up'], ['down'], ['gc', '--force']];
      await Promise.all((round % 2 ? commands : commands.reverse()).map((args) => tree.ok(args)));
      const [{ state, databases, ports }] = (await repo.json(['ls'])).worktrees;
      if (state === 'unprovisioned') expect(await look()).toEqual(before);
      else {
        expect([state, Number(tree.values().PORT)]).toEqual(['ready', ports.PORT]);
        expect(await itemsIn(servers.postgres, databases.DATABASE_URL)).toEqual(['from main']);
      }
    }
    await tree.ok(['down']);
    expect(await look()).toEqual(before);
  });

  test('gc waits for the first up of a worktree that was removed under it, and then reclaims it all', async () => {
    const { repo, sandbox, look } = await smallProject(servers, { setup: [GATE] });
    repo.git('branch', 'login');
    const before = await look();
    repo.git('worktree', 'add', '--quiet', '../login', 'login');
    const up = start(sandbox.at('login'), ['up']);
    await arrival(sandbox);
    repo.git('worktree', 'remove', '--force', '../login');
    const gc = await queue(repo, ['gc']);
    open(sandbox);
    await up.ended;
    expect((await gc.ended).status).toBe(0);
    await sandbox.settle();
    expect(await look()).toEqual(before);
  });

  test('100 worktrees in three repositories of one name share nothing, and leave nothing', async () => {
    await seed(servers);
    const sandbox = new Sandbox();
    const env = { '.env': `PORT=3000\nAPI_PORT=4000\nDATABASE_URL=${servers.postgres.url('shop')}\n` };
    const config = { 'worktree.env.yaml': 'ports: { API_PORT: 4000 }' };
    const repos = ['a', 'b', 'c'].map((folder) => sandbox.repository(config, env, `${folder}/shop`));
    const before = await Promise.all(repos.map((repo) => snapshot(repo)));
    const jobs = Array.from({ length: 100 }, (_, index) => [
      repos[index % 3],
      `task-${Math.floor(index / 3)}`,
    ]);
    const thirtyAtOnce = (work) => {
      const queued = jobs.entries();
      const worker = async () => {
        for (const [index, job] of queued) await work(...job, index);
      };
      return Promise.all(Array.from({ length: 30 }, worker));
    };

    await thirtyAtOnce((repo, name) => repo.ok(['new', name]));
    const values = jobs.map(([repo, name]) => repo.at(`../shop.worktrees/${name}`).values('.env.worktree'));
    const distinct = (read) => new Set(values.flatMap(read)).size;
    expect(distinct(({ PORT, API_PORT }) => [PORT, API_PORT])).toBe(200);
    expect(distinct(({ DATABASE_URL }) => DATABASE_URL)).toBe(100);
    expect(distinct(({ WT_INDEX }, index) => `${index % 3}/${WT_INDEX}`)).toBe(100);
    expect(await servers.postgres.databases()).toHaveLength(101);

    // Two of the repositories lose their worktrees to git alone, and several gc compete for them.
    for (const [repo, name] of jobs.filter(([repo]) => repo !== repos[0])) {
      repo.git('worktree', 'remove', '--force', `../shop.worktrees/${name}`);
      repo.git('branch', '-D', name);
    }
    await Promise.all([
      thirtyAtOnce((repo, name) => repo === repos[0] && repo.ok(['rm', name])),
      ...repos.map((repo) => repo.ok(['gc'])),
    ]);
    await sandbox.settle();
    expect(await Promise.all(repos.map((repo) => snapshot(repo)))).toEqual(before);
    expect(await servers.postgres.databases()).toEqual(['shop']);
  });
});

describe('while rm is at work', () => {
  function commitDetached(tree) {
    tree.git('switch', '--detach', '--quiet');
    return tree.commit({ 'work.txt': 'work' }).git('rev-parse', '--short', 'HEAD');
  }

  test('a file that is saved during teardown stays recoverable, and a commit keeps its branch', async () => {
    const repo = configured({ teardown: [GATE] });
    const tree = await repo.provision('login');
    const removal = repo.json(['rm', 'login']);
    await arrival(repo.sandbox);
    tree.commit({ 'done.txt': 'committed' }).write({ 'draft.txt': 'saved late' });
    open(repo.sandbox);
    expect((await removal).branch).toEqual({ name: 'login', deleted: false });
    expect(recoverableOf(repo.sandbox)).toEqual(['saved late']);
  });

  test('what a server writes as it is stopped stays recoverable', async () => {
    const repo = configured({
      setup: [`(trap 'echo flushed > state.log; exit' TERM; ${GATE}) >/dev/null 2>&1 &`],
    });
    await repo.provision('login');
    await repo.ok(['rm', 'login']);
    expect(recoverableOf(repo.sandbox)).toEqual(['flushed\n']);
  });

  test('a commit on no branch, made while it waits for up, stops it before anything is dropped', async () => {
    const repo = configured({ setup: [GATE] });
    const tree = repo.addWorktree('login');
    const up = tree.ok(['up']);
    await arrival(repo.sandbox);
    const removal = await queue(repo, ['rm', 'login']);
    const commit = commitDetached(tree);
    open(repo.sandbox);
    await up;
    expect(await removal.ended).toMatchObject({ status: 1, stderr: expect.stringContaining(commit) });
    expect(tree.has('.env')).toBe(true);
  });

  test('a commit on no branch, made during teardown, keeps the worktree', async () => {
    const repo = configured({ teardown: [GATE] });
    const tree = await repo.provision('login');
    const removal = repo.wt(['rm', 'login']);
    await arrival(repo.sandbox);
    commitDetached(tree);
    open(repo.sandbox);
    expect([(await removal).status, tree.has('work.txt')]).toEqual([1, true]);
  });

  test('a second rm and an up that wait for it find the worktree gone, and make nothing', async () => {
    const repo = configured({ teardown: [GATE] });
    const tree = await repo.provision('login');
    const removal = repo.ok(['rm', 'login']);
    await arrival(repo.sandbox);
    const [second, up] = [await queue(repo, ['rm', 'login']), await queue(repo, ['up', tree.path])];
    open(repo.sandbox);
    await removal;
    expect((await second.ended).stderr).toContain('There is no worktree');
    expect((await up.ended).status).toBe(1);
    expect([tree.has('.'), claimsOf(repo.sandbox), journalsOf(repo.sandbox)]).toEqual([false, {}, []]);
  });
});
