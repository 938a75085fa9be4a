import { describe, expect, test } from 'vitest';
import { findProgram, lacks } from '../support/programs.ts';
import { made } from '../support/remote.ts';
import { Sandbox, tempRepo } from '../support/sandbox.ts';
import { claimsOf, filesOf } from '../support/snapshot.ts';

const LOCAL = { '.env': 'PORT=3000\n' };

/** `up` gives it a port of its own, a second `up` finds its source again, and `down` takes everything back. */
async function expectRoundTrip(tree, flags = []) {
  const ownFiles = () => Object.entries(filesOf(tree.path)).filter(([path]) => !/^\.(hg|svn)\//.test(path));
  const before = ownFiles();
  const { worktree } = await tree.json(['up', ...flags]);
  expect([worktree.state, tree.values().PORT]).toEqual(['ready', String(worktree.ports.PORT)]);
  expect(await tree.json(['up'])).toMatchObject({ changes: [], worktree });
  expect((await tree.json(['env'])).values.PORT).toBe(tree.values().PORT);
  await tree.ok(['down']);
  expect([ownFiles(), claimsOf(tree.sandbox)]).toEqual([before, {}]);
  return worktree;
}

describe('worktrees of every shape', () => {
  test.each([
    ['shop/.claude/worktrees/agent', 'agent'],
    ['home/.moai/worktrees/shop/SPEC-001', 'SPEC-001'],
    ['home/.codex/worktrees/4f2a/shop', '4f2a'],
  ])('detached and locked at %s', async (path, name) => {
    const repo = tempRepo({}, LOCAL);
    const tree = repo.sandbox.at(path);
    repo.git('worktree', 'add', '--quiet', '--detach', '--lock', tree.path);
    expect(await expectRoundTrip(tree)).toMatchObject({ name, branch: null });
  });

  test("of a bare repository, the source is --from, else the default branch's worktree, else an error", async () => {
    const origin = tempRepo({}, LOCAL);
    const { sandbox } = origin;
    sandbox.git('clone', '--quiet', '--bare', origin.path, 'shop.git');
    const bare = sandbox.at('shop.git');
    const tree = bare.addWorktree('login');
    expect(await tree.wt(['up'])).toMatchObject({ status: 1, stderr: expect.stringContaining('--from') });
    await expectRoundTrip(tree, ['--from', origin.path]);
    bare.git('worktree', 'add', '--quiet', '../main', 'main');
    const main = sandbox.at('main').write(LOCAL);
    await expectRoundTrip(tree);
    await main.ok(['up']);
    await main.ok(['run', '--', 'true']);
    expect(main.read('.env')).toBe(LOCAL['.env']);
    await bare.ok(['rm', (await made(bare, 'other')).path]);
    expect((await bare.json(['ls'])).worktrees.map(({ name }) => name)).toEqual(['login']);
  });

  test("of a bare repository, --from wins over the default branch's worktree", async () => {
    const origin = tempRepo({}, { '.env': 'SOURCE=from\n' });
    origin.sandbox.git('clone', '--quiet', '--bare', origin.path, 'shop.git');
    const bare = origin.sandbox.at('shop.git');
    bare.git('worktree', 'add', '--quiet', '../main', 'main');
    origin.sandbox.write({ 'main/.env': 'SOURCE=main\n' });
    const tree = bare.addWorktree('login');
    await tree.ok(['up', '--from', origin.path]);
    expect(tree.values().SOURCE).toBe('from');
  });

  test('with a separate git directory, new knows the main checkout', async () => {
    const repo = tempRepo({}, LOCAL);
    repo.git('init', '--quiet', '--separate-git-dir', repo.sandbox.file('elsewhere'));
    const tree = await made(repo, 'login');
    await tree.ok(['up']);
    expect(tree.values('.env.worktree').WT_MAIN).toBe(repo.path);
  });
});

describe('up --from', () => {
  test('a git clone --shared is no main checkout, and is listed with its source', async () => {
    const repo = tempRepo({}, LOCAL);
    repo.sandbox.git('clone', '--quiet', '--shared', repo.path, 'copy');
    const copy = repo.sandbox.at('copy');
    await expectRoundTrip(copy, ['--from', repo.path]);
    await copy.ok(['up', '--from', '../shop']);
    expect(copy.git('status', '--porcelain')).toBe('');
    expect((await repo.json(['ls'])).worktrees).toMatchObject([{ name: 'copy', state: 'ready' }]);
    expect((await repo.wt(['up', '--from', copy.path])).status).toBe(2);
  });

  test.skipIf(lacks(findProgram('hg'), 'Mercurial (Debian: mercurial)'))('a Mercurial share', async () => {
    const sandbox = new Sandbox({ HGUSER: 'test' });
    const files = {
      '.hgignore': 'syntax: glob\n.env*\n*.key\nnode_modules\n',
      '.worktreeinclude': '.env\n*.key\n',
      'node_modules/x/.env': '',
      'config/a.key': 'k',
    };
    const main = sandbox.at('shop').write({ ...LOCAL, ...files });
    await main.exec('sh', [
      '-c',
      'hg init && hg commit -Am first && hg --config extensions.share= share . ../copy',
    ]);
    const copy = sandbox.at('copy');
    await expectRoundTrip(copy, ['--from', main.path]);
    await copy.ok(['up', '--from', main.path]);
    expect([
      copy.read('config/a.key'),
      copy.has('node_modules'),
      (await copy.exec('hg', ['status'])).stdout,
    ]).toEqual(['k', false, '']);
  });

  test.skipIf(lacks(findProgram('svnadmin'), 'Subversion (Debian: subversion)'))(
    'an SVN working copy',
    async () => {
      const sandbox = new Sandbox();
      const url = `file://${sandbox.file('store')}`;
      await sandbox.exec('sh', ['-c', `svnadmin create store && svn checkout ${url} shop`]);
      const main = sandbox.at('shop').write({ ...LOCAL, '.env.test': 'SITE=http://localhost:3000\n' });
      await main.exec('sh', [
        '-c',
        `svn add .env.test && svn propset svn:ignore '.env*' . && svn commit -m first && svn checkout ${url} ../copy`,
      ]);
      expect((await expectRoundTrip(sandbox.at('copy'), ['--from', main.path])).shared).toEqual(['SITE']);
    },
  );

  test('a directory under no version control', async () => {
    const sandbox = new Sandbox().write({ 'shop/.env': LOCAL['.env'], 'copy/a.js': '' });
    await expectRoundTrip(sandbox.at('copy'), ['--from', '../shop']);
  });
});
