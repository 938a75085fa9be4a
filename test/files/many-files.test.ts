import { symlinkSync } from 'node:fs';
import { expect, test } from 'vitest';
import { MANY_COPIES } from '../../src/features/files/effects/shed-copies.ts';
import { CLI, tempRepo } from '../support/sandbox.ts';
import { filesOf } from '../support/snapshot.ts';

/** Ten directories of files, enough of them to be taken away by renames. */
const manyIn = (folder) =>
  Object.fromEntries(
    Array.from({ length: MANY_COPIES + 20 }, (_, index) => [
      `${folder}/d${index % 10}/f${index}`,
      `${index}`,
    ]),
  );

const filesUnder = (tree, folder) =>
  Object.keys(filesOf(tree.path, folder)).filter((path) => !path.endsWith('/'));

test('of many copies, down keeps those that were edited, and whatever lies among them', async () => {
  const repo = tempRepo({ '.gitignore': 'local/\n', '.worktreeinclude': 'local/' }, manyIn('local'));
  const tree = await repo.provision('login');
  tree.write({ 'local/d0/f0': 'edited', 'local/d1/note': 'mine' });
  symlinkSync(repo.file('local/d2'), tree.file('local/d2/link'));
  await tree.ok(['down']);
  await tree.sandbox.settle();
  expect(filesUnder(tree, 'local')).toEqual(['local/d0/f0', 'local/d1/note', 'local/d2/link']);
  expect(filesUnder(repo, 'local')).toHaveLength(MANY_COPIES + 20);
});

test('a file that is saved just before its directory is taken away survives', async () => {
  const repo = tempRepo({ '.gitignore': 'local/\n', '.worktreeinclude': 'local/' }, manyIn('local'));
  const tree = await repo.provision('login');
  repo.sandbox.write({
    'editor.cjs': `const fs = require('fs'), { renameSync } = fs;
      fs.renameSync = (from, to) => {
        if (from.endsWith('/local')) for (const name of ['f0', 'note']) fs.writeFileSync(from + '/d0/' + name, 'mine');
        renameSync(from, to);
      };`,
  });
  await tree.exec(process.execPath, ['--require', repo.sandbox.file('editor.cjs'), CLI, 'down']);
  await tree.sandbox.settle();
  expect(filesUnder(tree, 'local')).toEqual(['local/d0/f0', 'local/d0/note']);
  expect(tree.read('local/d0/f0')).toBe('mine');
});
