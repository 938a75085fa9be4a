import { symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { MANY_FILES } from '../../src/system/whole-directories.ts';
import { forEachRow, killAt, momentsOf } from '../reliability/support/crashes.ts';
import { tempRepo } from '../support/sandbox.ts';
import { filesOf } from '../support/snapshot.ts';

/** Ten directories of files, enough of them to be taken away by renames. */
const manyIn = (folder) =>
  Object.fromEntries(
    Array.from({ length: MANY_FILES + 20 }, (_, index) => [`${folder}/d${index % 10}/f${index}`, `${index}`]),
  );

const filesUnder = (tree, folder) =>
  Object.keys(filesOf(tree.path, folder)).filter((path) => !path.endsWith('/'));

describe('narrowing a large checkout', () => {
  const large = () =>
    tempRepo({ ...manyIn('web'), 'api/a.js': '', 'worktree.env.yaml': 'sparse: [api]' }).addWorktree('login');

  test('keeps every file that git could not give back', async () => {
    const tree = large();
    tree.git('update-index', '--assume-unchanged', 'web/d3/f3');
    tree.write({
      'web/d0/.env': 'ignored',
      'web/d1/f1': 'modified',
      'web/d2/new/note': 'untracked',
      'web/d3/f3': 'modified, and hidden from git status',
      'web/d4/.git/HEAD': "a repository's own files",
    });
    await tree.ok(['up']);
    expect(filesUnder(tree, 'web')).toEqual(['web/d0/.env', 'web/d1/f1', 'web/d2/new/note', 'web/d3/f3']);
    expect([tree.has('web/d4/.git/HEAD'), tree.has('web/d5')]).toEqual([true, false]);
    expect(tree.git('status', '--porcelain')).toBe(' M web/d1/f1\n?? web/d2/new/');
  });

  test('is finished by up, and undone by down, after SIGKILL at any of its moments', async () => {
    async function rehearse() {
      const tree = large();
      const before = filesOf(tree.path);
      const moments = (await momentsOf(tree, ['up'], /after git update-index|git sparse/)).filter((moment) =>
        / git (update-index|sparse)/.test(moment),
      );
      await tree.ok(['down']);
      return { tree, before, moments };
    }
    const first = await rehearse();
    expect(first.moments).toContain('after git update-index #1');
    await forEachRow([first.moments], first, rehearse, async ({ tree, before }, moment) => {
      for (const resumes of [true, false]) {
        await killAt(moment, tree, ['up']);
        if (resumes) await tree.ok(['up']);
        if (resumes) expect([tree.has('web'), tree.git('status', '--porcelain')]).toEqual([false, '']);
        await tree.ok(['down']);
        expect(filesOf(tree.path)).toEqual(before);
        expect(tree.git('ls-files', '-v')).not.toMatch(/^S/m);
      }
    });
  });
});

test('of many copies, down keeps those that were edited, and whatever lies among them', async () => {
  const repo = tempRepo({ '.gitignore': 'local/\n', '.worktreeinclude': 'local/' }, manyIn('local'));
  const tree = await repo.provision('login');
  tree.write({ 'local/d0/f0': 'edited', 'local/d1/note': 'mine' });
  symlinkSync(repo.file('local/d2'), tree.file('local/d2/link'));
  await tree.ok(['down']);
  await tree.sandbox.settle();
  expect(filesUnder(tree, 'local')).toEqual(['local/d0/f0', 'local/d1/note', 'local/d2/link']);
  expect(filesUnder(repo, 'local')).toHaveLength(MANY_FILES + 20);
});
