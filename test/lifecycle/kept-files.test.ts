import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { asOrdinaryUser } from '../support/ordinary-user.ts';
import { made } from '../support/remote.ts';
import { Checkout, tempRepo } from '../support/sandbox.ts';
import { claimsOf, recoverableOf, trashOf } from '../support/snapshot.ts';

const project = (ignored, tracked = {}) =>
  tempRepo(
    { '.gitignore': ['.env*', ...ignored].join('\n'), 'worktree.env.yaml': 'install: false', ...tracked },
    { '.env': 'PORT=3000\n' },
  );
const filledWith = (content, directories) =>
  Object.fromEntries(directories.map((path) => [`${path}a`, content]));

function nestRepository(tree, path) {
  const nested = tree.at(path).write({ work: path });
  nested.git('init', '--quiet');
  return nested.commit().git('rev-parse', 'HEAD');
}

describe('what rm keeps', () => {
  test('a directory that is only named like output is recoverable', async () => {
    const notes = ['build/', 'coverage/', 'dist/', 'experiments/out/', 'out/', 'target/', 'vendor/', 'venv/'];
    const repo = project(notes, {
      'package.json': { scripts: { build: 'next build' } },
      'experiments/run.py': '',
    });
    (await made(repo, 'login')).write({
      ...filledWith('note', notes),
      'target/CACHEDIR.TAG': 'no signature',
    });
    expect((await repo.json(['rm', 'login'])).recoverable.paths).toEqual(notes);
  });

  test('output that a manifest or a tag proves is not', async () => {
    const output = [
      'api/_build/',
      'app/.dart_tool/',
      'ios/Pods/',
      'net/obj/',
      'ts/out/',
      'tagged/',
      'tmp/cache/',
    ];
    const manifests = ['api/mix.exs', 'app/pubspec.yaml', 'ios/Podfile', 'net/Shop.csproj', 'Gemfile'];
    const repo = project(output, {
      ...Object.fromEntries(manifests.map((path) => [path, ''])),
      'ts/tsconfig.json': { compilerOptions: { outDir: './out' } },
    });
    (await made(repo, 'login')).write({
      ...filledWith('output', [...output, '.venv/lib/']),
      'tagged/CACHEDIR.TAG': 'Signature: 8a477f597d28d172789f06886806bc55\n',
      '.venv/pyvenv.cfg': '',
      '.venv/.gitignore': '*\n',
    });
    expect((await repo.json(['rm', 'login'])).recoverable).toBe(null);
  });

  test('a nested repository keeps its commits, in an output directory too', async () => {
    const repo = project(['vendor/', 'node_modules/'], { 'composer.json': {}, 'package.json': {} });
    const tree = (await made(repo, 'login')).write(
      filledWith('output', ['vendor/other/', 'node_modules/other/']),
    );
    const paths = ['vendor/acme/fork', 'embedded', 'node_modules/@acme/fork'];
    tree.write({ 'node_modules/.package-lock.json': {}, 'vendor/composer/installed.json': {} });
    const heads = paths.map((path) => nestRepository(tree, path));
    const { recoverable, warnings } = await tree.commit().json(['rm', '.']);
    const folders = [recoverable.folder, recoverable.folder, warnings[0].detail];
    const kept = paths.map((path, index) => new Checkout(repo.sandbox, join(folders[index], path)));
    expect(kept.map((nested) => nested.git('rev-parse', 'HEAD'))).toEqual(heads);
    expect(recoverableOf(repo.sandbox)).not.toContain('output');
  });

  test("a package that was edited after the user's own install is recoverable", async () => {
    const repo = project(['node_modules/'], { 'package.json': {} });
    const tree = (await made(repo, 'login')).write(
      filledWith('output', ['node_modules/one/', 'node_modules/two/']),
    );
    tree.write({ 'node_modules/.package-lock.json': {} });
    await sleep(50);
    tree.write({ 'node_modules/two/a': 'patched' });
    await repo.ok(['rm', 'login']);
    expect(recoverableOf(repo.sandbox)).toEqual(['patched']);
  });

  test('rm and gc give its size, and gc --force frees it', async () => {
    const repo = project(['data/']);
    (await made(repo, 'login')).write({ 'data/dump': Buffer.alloc(2_500_000) });
    expect((await repo.ok(['rm', 'login'])).stderr).toContain('data/ (2.5 MB)');
    expect((await repo.ok(['gc'])).stderr).toMatch(/2\.5 MB.*gc --force/s);
    const [{ folder }] = (await repo.json(['gc'])).recoverable;
    await repo.ok(['gc', '--force', '--dry-run']);
    expect(existsSync(folder)).toBe(true);
    expect(await repo.json(['gc', '--force'])).toMatchObject({ expired: [folder], recoverable: [] });
    expect(existsSync(folder)).toBe(false);
  });
});

test.skipIf(process.getuid() !== 0)(
  "another user's directory stops rm before anything goes; with --force, gc names what is left",
  async () => {
    const repo = project(['data/', 'node_modules/'], { 'package.json': {} });
    const user = asOrdinaryUser(repo.sandbox);
    const tree = await made(repo, 'login');
    tree.write({ 'node_modules/a/b': '' });
    await repo.sandbox.settle();
    user.takeOver();
    // The record comes last, as in an install. A package whose owner changed after it would count as edited.
    tree.write({ 'node_modules/.package-lock.json': {} });
    tree.write({ 'data/note': 'note', 'data/private/table': '', 'node_modules/.cache/c': '' });
    chmodSync(tree.file('data/private'), 0o700);
    const claims = claimsOf(repo.sandbox);
    expect(await user.wt(repo, ['rm', 'login'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`sudo rm -r ${tree.file('data')} ${tree.file('node_modules/.cache')}`),
    });
    expect(claimsOf(repo.sandbox)).toEqual(claims);
    const forced = await user.wt(repo, ['rm', '--force', 'login']);
    expect([forced.status, tree.has('.'), recoverableOf(repo.sandbox)], forced.stderr).toEqual([
      0,
      false,
      ['note'],
    ]);
    await repo.sandbox.settle();
    expect(await user.wt(repo, ['gc'])).toMatchObject({
      status: 0,
      stderr: expect.stringContaining(`sudo rm -r ${repo.file('.git/wt-env/trash')}/${trashOf(repo)}`),
    });
  },
);
