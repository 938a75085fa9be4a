import { describe, expect, test } from 'vitest';
import { caseFoldingSandbox, lacksCaseFolding } from '../support/case-folding.ts';
import { made } from '../support/remote.ts';
import { tempRepo } from '../support/sandbox.ts';
import { claimsOf } from '../support/snapshot.ts';

const shop = async () => (await caseFoldingSandbox()).repository({}, { '.env': 'PORT=3000\n' });

describe.skipIf(lacksCaseFolding())('on a disk that ignores case', () => {
  test('new names the branch that differs only in case, loose or packed, and changes nothing', async () => {
    const repo = await shop();
    repo.git('branch', 'feat/a');
    const refs = () => [repo.git('for-each-ref'), repo.git('reflog', 'main')];
    const before = refs();
    const expectNamed = async (name, message) =>
      expect(await repo.wt(['new', name])).toMatchObject({
        status: 2,
        stderr: expect.stringMatching(message),
      });
    await expectNamed('Main', /The branch main exists/);
    repo.git('pack-refs', '--all');
    await expectNamed('Main', /The branch main exists/);
    await expectNamed('Feat/b', /The branch feat\/a exists.*wt-env new feat\/b/s);
    expect([refs(), repo.sandbox.has('shop.worktrees')]).toEqual([before, false]);
  });

  test('rm keeps main, and a branch with commits, when a worktree has them in another case', async () => {
    const repo = await shop();
    repo.git('branch', 'feat/a');
    repo.git('worktree', 'add', '--quiet', '../twin', 'Main');
    const tip = repo.addWorktree('Feat/b').commit().git('rev-parse', 'HEAD');
    await repo.ok(['rm', '../twin']);
    await repo.ok(['rm', 'Feat/b']);
    expect([repo.git('rev-parse', 'feat/b'), repo.git('rev-parse', 'main')]).toEqual([
      tip,
      repo.git('rev-parse', 'feat/a'),
    ]);
  });

  test('a path typed in another case is the same worktree', async () => {
    const repo = await shop();
    const { sandbox } = repo;
    sandbox.write({ 'trees/.keep': '' });
    sandbox.at('SHOP').addWorktree('login', sandbox.file('Trees/login'));
    const typed = sandbox.at('TREES/Login');
    const { worktree } = await typed.json(['up']);
    expect(worktree.path).toBe(sandbox.file('trees/login'));
    expect(await repo.json(['up', '../trees/LOGIN'])).toMatchObject({ changes: [], worktree });
    expect((await typed.ok(['run', '--', 'printenv', 'PORT'])).stdout).toBe(`${worktree.ports.PORT}\n`);
    expect((await repo.json(['ls'])).worktrees).toEqual([worktree]);
    expect((await repo.json(['up', '--from', '../Shop'])).worktree).toBe(null);
    expect((await repo.wt(['rm', '--force', '../SHOP'])).stderr).toContain('it is the main checkout');
    await typed.ok(['rm', '.']);
    expect([typed.has('.'), claimsOf(sandbox)]).toEqual([false, {}]);
  });
});

test.skipIf(process.platform === 'darwin')(
  'on a disk that tells case apart, Main is a branch of its own',
  async () => {
    const repo = tempRepo();
    await made(repo, 'Main');
    expect((await repo.json(['rm', 'Main'])).branch).toEqual({ name: 'Main', deleted: true });
    expect(repo.git('branch', '--format=%(refname:short)')).toBe('main');
  },
);
