import { expect, test } from 'vitest';
import { clonedRepo, made } from '../support/remote.ts';
import { tempRepo } from '../support/sandbox.ts';
import { snapshot } from '../support/snapshot.ts';

const namesIn = async (repo) => (await repo.json(['ls'])).worktrees.map(({ name }) => name);

async function withWork(repo, name) {
  return (await made(repo, name)).commit({ [`${name}.1`]: 'one' }).commit({ [`${name}.2`]: 'two' });
}

test('rm --merged takes what a merge, a rebase or a squash brought in, and no fresh or unfinished work', async () => {
  const repo = tempRepo({}, { '.env': 'PORT=23000\n' });
  await made(repo, 'fresh');
  const trees = {};
  for (const name of ['forward', 'merged', 'rebased', 'squashed', 'open', 'continued', 'dirty', 'reused'])
    trees[name] = await withWork(repo, name);
  repo.git('merge', '--ff-only', 'forward');
  for (const name of ['merged', 'continued', 'dirty', 'reused']) repo.git('merge', '--no-edit', name);
  repo.git('cherry-pick', 'rebased~', 'rebased');
  repo.git('merge', '--squash', 'squashed');
  repo.commit().commit({ 'squashed.1': 'changed since' });
  trees.continued.commit({ more: '' });
  trees.dirty.write({ note: 'unsaved' });
  trees.reused.git('reset', '--hard', 'main');
  (await made(repo, 'caught-up', '--base', 'main~')).git('merge', '--ff-only', 'main');

  const before = await snapshot(repo);
  const dry = await repo.ok(['rm', '--merged', '--dry-run']);
  expect(dry.stdout.match(/(?<=^Would remove .*\/)\w+$/gm)).toEqual([
    'squashed',
    'rebased',
    'merged',
    'forward',
  ]);
  expect(dry.stdout).toMatch(/Not removing .*dirty:\n +it has uncommitted work in note/);
  expect(await snapshot(repo)).toEqual(before);

  // From inside one of those that go.
  const { status, stdout } = await trees.squashed.wt(['rm', '--merged', '--json']);
  const { removed, refused } = JSON.parse(stdout);
  expect([status, refused.map(({ path }) => path)]).toEqual([1, [trees.dirty.path]]);
  expect(removed.map(({ branch }) => branch)).toEqual([
    { name: 'squashed', deleted: false },
    { name: 'rebased', deleted: false },
    { name: 'merged', deleted: true },
    { name: 'forward', deleted: true },
  ]);
  expect(await namesIn(repo)).toEqual(['caught-up', 'continued', 'dirty', 'fresh', 'open', 'reused']);
});

test("a merge on the remote counts once it is fetched, also of somebody else's branch", async () => {
  const { repo, upstream } = clonedRepo();
  upstream.addWorktree('theirs').commit({ theirs: '' });
  upstream.git('branch', 'unused');
  repo.git('fetch', '--quiet');
  for (const name of ['theirs', 'unused']) await made(repo, name);
  upstream.git('merge', '--no-ff', '--no-edit', 'theirs');
  expect((await repo.ok(['rm', '--merged'])).stderr).toMatch(/merged into origin\/main or main.*git fetch/s);
  repo.git('fetch', '--quiet');
  await repo.ok(['rm', '--merged']);
  expect(await namesIn(repo)).toEqual(['unused']);
});

test('rm --dry-run changes nothing, and rm needs exactly one of a name and --merged', async () => {
  const repo = tempRepo({}, { '.env': 'PORT=23000\n' });
  await made(repo, 'login');
  const before = await snapshot(repo);
  expect((await repo.ok(['rm', 'login', '--dry-run'])).stdout).toMatch(
    /Would remove .*login would be deleted/s,
  );
  for (const args of [[], ['login', '--merged']]) expect((await repo.wt(['rm', ...args])).status).toBe(2);
  expect(await snapshot(repo)).toEqual(before);
});
