import { readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { jsonSchemaText } from '../../scripts/json-schema.ts';
import { parseConfig } from '../../src/config/parse-config.ts';
import { Sandbox, tempRepo } from '../support/sandbox.ts';
import { snapshot } from '../support/snapshot.ts';

test('worktree.env.schema.json is up to date (npm run schema)', () => {
  expect(readFileSync('worktree.env.schema.json', 'utf8')).toBe(jsonSchemaText());
});

describe('a faulty config', () => {
  test.each([
    ['\nsymlinks: [a]', 'w.yaml:2: unknown key "symlinks". Did you mean "symlink"?'],
    ['compose:\n  start: true\n  shard: [db]', 'w.yaml:3: unknown key "shard". Did you mean "shared"?'],
    ['ports:\n  A: { defualt: 1 }', 'w.yaml:2: unknown key "defualt". Did you mean "default"?'],
    ['zzzzzzzz: 1', 'The keys here are include, sparse'],
    ['setup: [a\nports: {', 'invalid YAML'],
    ['setup: []\nsetup: []', 'w.yaml:2: invalid YAML'],
    ['sparse:\n  - a\n  - ../b', 'w.yaml:3: sparse.1 leaves the worktree'],
    ['symlink: [/etc]', 'leaves the worktree'],
    ['symlink: [.git/hooks]', 'leaves the worktree'],
    ['symlink: [.]', 'leaves the worktree'],
    ['compose:\n  files: [../x.yaml]', 'w.yaml:2: compose.files.0 leaves the worktree'],
    ['ports:\n  PORT: 70000', 'w.yaml:2: ports.PORT must be a port'],
    ['ports:\n  PORT: { pool: 5-1 }', 'must be a range of ports'],
    ['databases:\n  URL: copy', 'databases.URL must be clone, empty or shared'],
    ['env:\n  A B: x', 'must be a variable name'],
    ['setup: npm test', 'setup must be a list'],
    ['- a', 'must be a map of settings'],
    [`env: ${'['.repeat(5000)}`, 'nested deeper than 32'],
    [
      `a: &a [x]\n${[...'bcdefghij'].map((name, index) => `${name}: &${name} [${`*${'abcdefghi'[index]},`.repeat(9)}]`).join('\n')}`,
      'alias',
    ],
  ])('%j', (text, message) => {
    expect(() => parseConfig(text, 'w.yaml')).toThrow(message);
  });

  test.each([
    [{ 'worktree.env.yaml': 'prots: {}' }, /worktree\.env\.yaml:1: unknown key/],
    [{ 'worktree.env.yaml': 'env:\n  A: ${MISSING}' }, /env\.A refers to \$\{MISSING\}/],
    [{ 'worktree.env.yaml': 'env:\n  A: ${B}\n  B: ${A}' }, /refers to itself/],
    [
      { '.claude/settings.json': { worktree: { symlinkDirectories: ['../x'] } } },
      /settings\.json.*leaves the worktree/,
    ],
  ])('exits 2 and changes nothing: %j', async (files, message) => {
    const repo = tempRepo(files, { '.env': 'PORT=3000' });
    const tree = repo.addWorktree('login');
    const before = await snapshot(repo);
    const { status, stderr } = await tree.wt(['up']);
    expect([status, stderr]).toEqual([2, expect.stringMatching(message)]);
    expect(await snapshot(repo)).toEqual(before);
    expect(repo.has('.git/wt-env')).toBe(false);
  });
});

test('empty files, empty keys and CRLF are read as people mean them', () => {
  expect(parseConfig('# nothing\n', 'w.yaml')).toEqual({});
  expect(
    parseConfig('ports:\r\n  # PORT: 1\r\nsetup:\r\n  - a b\r\nenv:\r\n  ID: 007\r\n', 'w.yaml'),
  ).toEqual({ setup: ['a b'], env: { ID: '007' } });
});

test('numbers and booleans keep their types', () => {
  expect(parseConfig('spares: 0\ninstall: false\ncompose: false', 'w.yaml')).toEqual({
    spares: 0,
    install: false,
    compose: false,
  });
});

test("the worktree's own config wins, and else the main checkout's applies", async () => {
  const repo = tempRepo({}, { 'worktree.env.yaml': '\uFEFFenv: { FROM: main }' });
  expect((await repo.provision('one')).values('.env.worktree').FROM).toBe('main');
  const tree = repo.addWorktree('two').write({ 'worktree.env.yaml': 'env: { FROM: branch }' });
  await tree.ok(['up']);
  expect(tree.values('.env.worktree').FROM).toBe('branch');
});

test('outside a repository, and with wrong usage, the error says what to type', async () => {
  const sandbox = new Sandbox();
  expect(await sandbox.wt(['up'])).toMatchObject({
    status: 1,
    stdout: '',
    stderr: expect.stringMatching(/not in a git repository.*wt-env up --from/s),
  });
  expect(JSON.parse((await sandbox.wt(['ls', '--json'])).stdout)).toMatchObject({
    version: 1,
    error: { message: expect.stringContaining('not in a git') },
  });
  expect(await sandbox.wt(['up', '--only', 'prots'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('The steps are sparse, files'),
  });
  expect(await sandbox.wt(['stauts'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Did you mean status?'),
  });
});
