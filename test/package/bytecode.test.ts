import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { tempRepo } from '../support/sandbox.ts';

function withEmptyCache() {
  const repo = tempRepo();
  rmSync(repo.sandbox.file('home/.cache'), { recursive: true });
  const cache = repo.sandbox.file('home/.cache/wt-env');
  return { repo, cache, files: () => readdirSync(cache).map((name) => join(cache, name)) };
}

const runsIn = (file) => readFileSync(file).readUInt32LE(4);

test('each command keeps bytecode that V8 accepts, and makes it again when it is damaged', async () => {
  const { repo, cache, files } = withEmptyCache();
  await repo.ok(['ls']);
  const [file, ...others] = files();
  expect([others, statSync(file).mode & 0o777, statSync(cache).mode & 0o777]).toEqual([[], 0o600, 0o700]);
  // The count starts again whenever V8 rejects the file.
  await repo.ok(['ls']);
  expect(runsIn(file)).toBe(2);

  writeFileSync(file, readFileSync(file).fill(0xff, 1000, 100_000));
  expect((await repo.ok(['ls'])).stderr).toBe('');
  expect(runsIn(file)).toBe(1);
});

test("another command, or other flags for V8, do not replace a command's bytecode", async () => {
  const { repo, files } = withEmptyCache();
  await repo.ok(['ls']);
  await repo.ok(['status']);
  await repo.ok(['ls'], { env: { NODE_OPTIONS: '--max-old-space-size=999' } });
  expect(files().map(runsIn)).toEqual([1, 1, 1]);
});

test('a cache directory that cannot be made is no error', async () => {
  const { repo } = withEmptyCache();
  writeFileSync(repo.sandbox.file('home/.cache'), '');
  expect((await repo.ok(['ls'])).stderr).toBe('');
});
