import { cpSync, existsSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { PROJECT, Sandbox } from '../support/sandbox.ts';

/** The package as a Node sees it that did not build it. */
function withoutBytecode() {
  const sandbox = new Sandbox();
  const filter = (path) => !/\.bytecode$|dist\/(types|lib)$/.test(path);
  cpSync(join(PROJECT, 'dist'), sandbox.file('dist'), { recursive: true, filter });
  const repo = sandbox.repository();
  const version = async () => {
    const result = await repo.exec(process.execPath, [sandbox.file('dist/cli.js'), '--version']);
    expect(result).toMatchObject({ status: 0, stderr: '' });
    await sandbox.settle();
  };
  return { sandbox, version, cache: sandbox.file('home/.cache/wt-env') };
}

test('another Node makes its own bytecode once, and again when it is damaged', async () => {
  const { version, cache } = withoutBytecode();
  await version();
  const [file, ...others] = readdirSync(cache).map((name) => join(cache, name));
  expect([others, statSync(file).mode & 0o777, statSync(cache).mode & 0o777]).toEqual([[], 0o600, 0o700]);
  const { ino } = statSync(file);
  await version();
  expect(statSync(file).ino).toBe(ino);

  const damaged = readFileSync(file).fill(0xff, 1000, 500_000);
  writeFileSync(file, damaged);
  await version();
  expect(readFileSync(file).equals(damaged)).toBe(false);
});

test('a cache directory that cannot be made is no error', async () => {
  const { sandbox, version } = withoutBytecode();
  writeFileSync(sandbox.file('home/.cache'), '');
  await version();
});

test('the Node that built the package writes no cache', async () => {
  const sandbox = new Sandbox();
  await sandbox.repository().exec('wt-env', ['--version']);
  expect(existsSync(sandbox.file('home/.cache'))).toBe(false);
});
