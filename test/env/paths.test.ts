import { symlinkSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, test } from 'vitest';
import { Sandbox, tempRepo } from '../support/sandbox.ts';
import { load } from './loaders.ts';

const IGNORED = { '.gitignore': '.env\nuploads/\n*.pem\n.venv/\ntarget/\nmodels\n.trees/\nnode_modules/\n' };

test('a path into the main checkout follows into the worktree', async () => {
  const repo = tempRepo({ ...IGNORED, 'src/a': '' }, { 'uploads/a.png': '' });
  symlinkSync(repo.path, repo.sandbox.file('home/link'));
  const valuesAt = (root, { link = root, home = root } = {}) => ({
    UPLOAD_DIR: `${root}/uploads`,
    PROJECT_ROOT: root,
    SEARCH: `/usr/lib:${root}/src:${root}/lib`,
    LOG_URL: `file://${root}/log/dev.log`,
    CFLAGS: `-I${root}/src -O2`,
    THROUGH_LINK: `${link}/src`,
    FROM_HOME: `${home}/src`,
  });
  const original = valuesAt(repo.path, { link: repo.sandbox.file('home/link'), home: '~/link' });
  repo.write({
    '.env': Object.entries(original)
      .map(([name, value]) => `${name}="${value}"\n`)
      .join(''),
  });
  const tree = repo.addWorktree('login');
  const { warnings, shared } = await tree.json(['up']);
  expect([tree.values(), shared]).toEqual([valuesAt(tree.path), []]);
  expect(warnings).toMatchObject([{ kind: 'missing-directory', subject: 'UPLOAD_DIR' }]);
  await tree.exec('sh', ['-c', `${warnings[0].command} && wt-env run -- sh -c 'rm "$UPLOAD_DIR/a.png"'`]);
  expect([repo.has('uploads/a.png'), tree.has('uploads'), tree.has('uploads/a.png')]).toEqual([
    true,
    true,
    false,
  ]);
  expect(await tree.json(['up'])).toMatchObject({ changes: [], warnings: [] });
});

test("paths to neighbours, other worktrees, git's files and linked directories stay", async () => {
  const repo = tempRepo({ ...IGNORED, 'worktree.env.yaml': 'symlink: [models]' }, { 'models/a': '' });
  const [other, tree] = ['other', 'login'].map((name) => repo.addWorktree(name, repo.file(`.trees/${name}`)));
  const staying = ['-2/a', '.worktrees/a', ' 2/a', '/../b', '/.git/hooks', '/models/a'].map(
    (rest) => repo.path + rest,
  );
  const text = [
    ...staying,
    other.file('a'),
    tree.file('a'),
    `/mnt${repo.path}/a`,
    `https://example.invalid${repo.path}`,
  ]
    .map((path, index) => `P${index}="${path}"\n`)
    .join('');
  repo.write({ '.env': `${text}OWN=${repo.path}/a\n` });
  await tree.ok(['up']);
  expect((await tree.json(['up'])).changes).toEqual([]);
  expect(tree.read('.env')).toBe(`${text}OWN=${tree.path}/a\n`);
});

test('a key file that the worktree does not get keeps its path, and is named as shared', async () => {
  const repo = tempRepo(
    { ...IGNORED, '.worktreeinclude': '.env\ncopied.pem\n' },
    { 'copied.pem': '', 'key.pem': '' },
  );
  const tree = repo
    .write({ '.env': `COPIED=${repo.file('copied.pem')}\nKEY=${repo.file('key.pem')}\n` })
    .addWorktree('login');
  expect((await tree.json(['up'])).shared).toEqual([
    { kind: 'main-path', subject: 'KEY', detail: 'key.pem' },
  ]);
  expect(tree.values()).toEqual({ COPIED: tree.file('copied.pem'), KEY: repo.file('key.pem') });
});

test("a sourced file still extends the shell's PATH, and $PWD is left to the shell", async () => {
  const repo = tempRepo(IGNORED, { 'dev.db': '' });
  repo.write({ '.env': `PATH=${repo.path}/bin:$PATH\nHERE=$PWD/tmp\nDATABASE_URL=sqlite:///$PWD/dev.db\n` });
  const tree = repo.addWorktree('login', repo.sandbox.file('my trees/login'));
  await repo.ok(['up', tree.path], { env: { PWD: repo.path } });
  expect(load.sh(tree)).toMatchObject({
    PATH: `${tree.path}/bin:${process.env.PATH}`,
    HERE: tree.file('tmp'),
  });
  expect(tree.read('.env')).toContain('HERE=$PWD/tmp\nDATABASE_URL=sqlite:///$PWD/dev.db\n');
  expect(tree.has('dev.db')).toBe(true);
  expect(await tree.json(['env'])).toMatchObject({
    values: { PATH: [join(tree.sandbox.state, 'redirect/bin'), tree.sandbox.env.PATH].join(delimiter) },
    unset: [],
  });
});

test("with the main checkout's environment active, run and setup use the worktree's own", async () => {
  const sandbox = new Sandbox();
  const tool = (text) => `#!/bin/sh\necho ${text}\n`;
  const config = { 'worktree.env.yaml': 'setup: [\'echo "$(tool) $CARGO_TARGET_DIR" > seen\']' };
  const repo = sandbox.repository(
    { ...IGNORED, ...config },
    { '.venv/bin/tool': tool('main'), 'target/a': '' },
  );
  const activeIn = (root) => ({
    PATH: [`${root}/.venv/bin`, `${root}/node_modules/.bin`, sandbox.env.PATH].join(delimiter),
    VIRTUAL_ENV: `${root}/.venv`,
    CARGO_TARGET_DIR: `${root}/target`,
    PYTHONPATH: root,
  });
  const env = { ...activeIn(repo.path), CONDUCTOR_ROOT_PATH: repo.path };
  const tree = repo.addWorktree('login').write({ '.venv/bin/tool': tool('own') });
  expect((await tree.json(['up'], { env })).warnings).toMatchObject([{ kind: 'exported-path' }]);
  expect(tree.read('seen')).toBe(`own ${tree.file('target')}\n`);
  const given = async (checkout) =>
    JSON.parse(
      (await checkout.ok(['run', '--', 'node', '-p', 'JSON.stringify(process.env)'], { env })).stdout,
    );
  expect(await given(tree)).toMatchObject({
    ...activeIn(tree.path),
    PATH: [join(sandbox.state, 'redirect/bin'), activeIn(tree.path).PATH].join(delimiter),
    CONDUCTOR_ROOT_PATH: repo.path,
    WT_MAIN: repo.path,
  });

  await tree.exec('rm', ['-r', '.venv']);
  expect((await given(tree)).VIRTUAL_ENV).toBeUndefined();
  expect((await tree.wt(['run', '--', 'tool'], { env })).stderr).toContain('tool is not installed');
});
