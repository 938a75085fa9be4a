import { expect, test } from 'vitest';
import { tempRepo } from '../support/sandbox.ts';

test('new worktrees of one commit share a search, but not with another commit or a sparse checkout', async () => {
  const script = 'curl http://localhost:8025/reset\n';
  const repo = tempRepo({ 'one/reset.sh': script, 'two/keep': '' });
  const filesNamedIn = async (name) => (await repo.json(['new', name])).shared.map(({ place }) => place.file);
  repo.write({ 'worktree.env.yaml': 'sparse: [two]\n', '.git/info/exclude': 'worktree.env.yaml\n' });
  for (const name of ['a', 'b']) expect(await filesNamedIn(name)).toEqual([]);
  repo.write({ 'worktree.env.yaml': '' });
  for (const name of ['c', 'd']) expect(await filesNamedIn(name)).toEqual(['one/reset.sh']);
  repo.commit({ 'two/reset.sh': script });
  expect(await filesNamedIn('e')).toEqual(['one/reset.sh', 'two/reset.sh']);
  repo.write({ '.git/wt-env/search.json': '{"key":' });
  expect(await filesNamedIn('f')).toEqual(['one/reset.sh', 'two/reset.sh']);
});
