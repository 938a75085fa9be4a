import { expect, test } from 'vitest';
import { contextOf, fire, shop } from './support.ts';

const READ_FILE = ['run', '--', 'cat', '.env'];

async function overwritten(tracked = {}) {
  const repo = shop(tracked, { '.env': 'PORT=3000\nAPI=http://localhost:3000/api\n' });
  await repo.ok(['hook', 'install', 'claude']);
  const tree = await repo.provision('auth');
  const own = tree.read('.env');
  tree.write({ '.env': repo.read('.env') });
  return { repo, tree, own };
}

test("run puts the values back in an env file that the main checkout's was copied over, and says so once", async () => {
  const { tree, own } = await overwritten();
  expect(await tree.ok(READ_FILE)).toMatchObject({
    stdout: own,
    stderr: expect.stringMatching(/^wt-env: \.env .* put back\.\n$/),
  });
  expect((await tree.ok(READ_FILE)).stderr).toBe('');
  expect((await tree.json(['status'])).worktree.state).toBe('ready');
});

test('a hook puts them back before it tells the agent that the files carry them', async () => {
  const { repo, tree, own } = await overwritten();
  expect(contextOf(await fire(repo, tree, 'SessionStart', { source: 'resume' }))).toContain(
    'carry these values',
  );
  expect(tree.read('.env')).toBe(own);
});

test("the hook that precedes each of an agent's commands puts them back", async () => {
  const { tree, own } = await overwritten();
  await tree.ok(['hook', 'run', 'claude', 'env', tree.path, '', tree.path, '', '']);
  expect(tree.read('.env')).toBe(own);
});

test("a copy of the main checkout's file is noticed after that file has changed too", async () => {
  const { repo, tree, own } = await overwritten();
  repo.write({ '.env': 'PORT="3000"\nAPI=http://localhost:3000/v2\nNEW=1\n' });
  tree.write({ '.env': repo.read('.env') });
  await tree.ok(READ_FILE);
  const port = own.match(/PORT=(\d+)/)[1];
  expect(tree.values()).toEqual({ PORT: port, API: `http://localhost:${port}/v2`, NEW: '1' });
});

test('a value that was edited by hand is left as it is', async () => {
  const { tree } = await overwritten();
  tree.write({ '.env': 'PORT=4567\nAPI=http://localhost:4567/api\n' });
  expect(await tree.ok(READ_FILE)).toMatchObject({
    stdout: expect.stringContaining('PORT=4567'),
    stderr: '',
  });
});

test("a setup command that copies the main checkout's file in does not leave it there", async () => {
  const tree = await shop({ 'worktree.env.yaml': `setup: ['cp "$WT_MAIN/.env" .env']` }).provision('auth');
  expect(tree.values().PORT).toBe(tree.values('.env.worktree').PORT);
});

test("teardown commands never read the main checkout's values from an overwritten file", async () => {
  const { tree, own } = await overwritten({ 'worktree.env.yaml': `teardown: ['cp .env ../seen']` });
  await tree.ok(['down']);
  expect(tree.read('../seen')).toBe(own);
});

test('run says in one line that a worktree is only partly set up', async () => {
  const tree = shop({ 'worktree.env.yaml': "setup: ['false']" }).addWorktree('auth');
  expect((await tree.wt(['up'])).status).toBe(1);
  expect((await tree.ok(['run', '--', 'true'])).stderr).toMatch(
    /^wt-env: auth is only partly set up.*wt-env up\n$/,
  );
});

test.each([
  ['is written with quotes', { '.env': 'PORT="3000"\n' }, '.env'],
  ['is in a file that was copied in after up', { '.env.local': 'PORT=3000\n' }, '.env.local'],
])("the main checkout's value is replaced when it %s", async (_how, files, path) => {
  const repo = shop();
  const tree = await repo.provision('auth');
  const { PORT } = tree.values();
  repo.write({ '.env.local': 'PORT=3000\n' });
  tree.write(files);
  expect((await tree.ok(['run', '--', 'true'])).stderr).toContain(`${path} pointed at the main checkout`);
  expect(tree.values(path).PORT).toBe(PORT);
});

test("status says that a file to which the main checkout's was appended has those values", async () => {
  const { tree, own } = await overwritten();
  tree.write({ '.env': own + tree.read('.env') });
  expect((await tree.ok(['status'])).stdout).toContain(".env has the main checkout's values again");
});
