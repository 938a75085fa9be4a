import { symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { sh } from '../support/compose.ts';
import { findProgram, lacks } from '../support/programs.ts';
import { tempRepo } from '../support/sandbox.ts';

const warningsOf = async (tree) => (await tree.json(['up'])).warnings;

describe('an included file with a link in its path', () => {
  const tracked = { '.gitignore': '*.key\n', '.worktreeinclude': 'config/*.key\n' };

  test('in the worktree is named', async () => {
    const repo = tempRepo(tracked, { 'config/a.key': 'a', 'config/b.key': 'b' });
    const tree = repo.addWorktree('login');
    symlinkSync(repo.sandbox.at('outside').write({ keep: '' }).path, tree.file('config'));
    expect((await tree.ok(['up'])).stderr).toContain(
      'Did not copy config/a.key, config/b.key: config is a link',
    );
  });

  test('in the main checkout is named, unless the worktree has the link too', async () => {
    const repo = tempRepo(tracked);
    symlinkSync(repo.sandbox.at('vault').write({ 'a.key': 'a' }).path, repo.file('config'));
    expect(await warningsOf(repo.addWorktree('without'))).toEqual([
      { kind: 'behind-link', subject: 'config/*.key', detail: 'config' },
    ]);
    expect(await warningsOf(repo.commit().addWorktree('with'))).toEqual([]);
  });
});

test.each(['**/config.json', 'config.json'])(
  'a file that %s does not reach in an ignored directory is named, with a pattern that does',
  async (pattern) => {
    const repo = tempRepo(
      { '.gitignore': 'vendor/\nnode_modules/\n', '.worktreeinclude': `${pattern}\n.env\n` },
      { 'vendor/x/config.json': '1', 'node_modules/y/config.json': '2' },
    );
    const tree = repo.addWorktree('login');
    const warnings = await warningsOf(tree);
    expect(warnings).toEqual([
      { kind: 'kept-out', subject: 'vendor/x/config.json', detail: 'vendor/**/config.json' },
    ]);
    tree.write({ '.worktreeinclude': `${pattern}\n${warnings[0].detail}\n` });
    expect([await warningsOf(tree), tree.read('vendor/x/config.json')]).toEqual([[], '1']);
  },
);

test.skipIf(lacks(findProgram('git-lfs'), 'git-lfs'))(
  'LFS files that are left as pointers are named, with the command that fetches them',
  async () => {
    const repo = tempRepo({ '.gitattributes': '*.bin filter=lfs -text\n' });
    repo.git('lfs', 'install', '--skip-smudge');
    const tree = repo.commit({ 'models/a.bin': 'weights' }).addWorktree('login');
    const warnings = await warningsOf(tree);
    expect(warnings).toMatchObject([{ kind: 'lfs-pointers', subject: 'models/a.bin' }]);
    await sh(tree, warnings[0].command);
    expect([tree.read('models/a.bin'), await warningsOf(tree)]).toEqual(['weights', []]);
  },
);
