import { truncateSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { snapshot } from '../support/snapshot.ts';
import { configured } from './support/scenes.ts';

const [KIB, MIB] = [2 ** 10, 2 ** 20];
const CAPPED = { env: { NODE_OPTIONS: '--max-old-space-size=64' } };

const lines = (count, line) => Array.from({ length: count }, (_, index) => `${line(index)}\n`).join('');
const doubling = (line) => lines(60, (index) => line(`V${index + 1}`, `V${index}`));

describe('under a heap of 64 MB, up refuses by name and changes nothing', () => {
  test.each([
    ['a config just over 256 KiB', 'worktree.env.yaml', '#'.repeat(256 * KIB + 1), /limit/],
    ['a config of 8 GiB', 'worktree.env.yaml', 8192 * MIB, /limit/],
    ['a .worktreeinclude of 8 GiB', '.worktreeinclude', 8192 * MIB, /limit/],
    ['an env file just over 1 MiB', '.env', '#'.repeat(MIB + 1), /limit/],
    ['an env file of 8 GiB', '.env', 8192 * MIB, /limit/],
    ['33 levels of brackets', 'worktree.env.yaml', `setup: ${'['.repeat(33)}${']'.repeat(33)}`, /32 levels/],
    ['200,000 levels of brackets', 'worktree.env.yaml', '['.repeat(200_000), /32 levels/],
    ['100,000 levels of dashes', 'worktree.env.yaml', '- '.repeat(100_000), /32 levels/],
    [
      '600 levels of indentation',
      'worktree.env.yaml',
      lines(600, (depth) => `${' '.repeat(depth)}a:`),
      /32 levels/,
    ],
    [
      'aliases that double 60 times',
      'worktree.env.yaml',
      `V0: &V0 x\n${doubling((name, last) => `${name}: &${name} [*${last}, *${last}]`)}`,
      /alias/,
    ],
    [
      'config values that double 60 times',
      'worktree.env.yaml',
      `env:\n  V0: x\n${doubling((name, last) => `  ${name}: \${${last}}\${${last}}`)}`,
      /64 KiB/,
    ],
    [
      'references that double 60 times',
      '.env',
      `V0=x\n${doubling((name, last) => `${name}=\${${last}}\${${last}}`)}`,
      /1 MiB/,
    ],
  ])('%s', async (_title, file, content, cause) => {
    const tree = configured({}).addWorktree('login');
    const { git, claims, journals } = await snapshot(tree.sandbox.at('shop'));
    if (typeof content === 'number') truncateSync(tree.write({ [file]: '' }).file(file), content);
    else tree.write({ [file]: content });
    const { status, stderr } = await tree.wt(['up'], CAPPED);
    expect([status, stderr.replace(/\s+/g, ' ')]).toEqual([2, expect.stringMatching(cause)]);
    expect(stderr).toContain(file);
    expect(await snapshot(tree.write({ [file]: '' }).sandbox.at('shop'))).toMatchObject({
      git,
      claims,
      journals,
    });
    expect(tree.has('.env.worktree')).toBe(false);
  });
});

test('files of exactly the limit are taken', async () => {
  const env = 'PORT=30000\n'.padEnd(MIB, '#');
  const repo = configured('spares: 0\n'.padEnd(256 * KIB, '#'), { '.env': env });
  const tree = repo.addWorktree('login');
  await tree.ok(['up'], CAPPED);
  expect(tree.read('.env')).toBe(env.replace('30000', tree.values().PORT));
  await tree.ok(['down'], CAPPED);
  expect(tree.has('.env')).toBe(false);
});

test('an env file that our values would take past the limit does not land', async () => {
  const tree = configured({}, { '.env': 'PORT=3000\n'.padEnd(MIB, '#') }).addWorktree('login');
  const { status, stderr } = await tree.wt(['up'], CAPPED);
  expect([status, stderr, tree.has('.env')]).toEqual([1, expect.stringMatching(/\.env.*limit/s), false]);
});
