import { mkdirSync, readdirSync, rmSync, utimesSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test, vi } from 'vitest';
import { findProgram, lacks } from '../support/programs.ts';
import { clonedRepo, made } from '../support/remote.ts';
import { tempRepo } from '../support/sandbox.ts';
import { snapshot } from '../support/snapshot.ts';

const NEW_GIT = process.env.WT_ENV_TEST_NEW_GIT_BIN ?? '';

const headOf = (checkout, ref = 'HEAD') => checkout.git('rev-parse', ref);
const makeStale = (repo) => utimesSync(repo.file('.git/refs/remotes/origin/HEAD'), 0, 0);

describe('new', () => {
  test('prints only the path of a ready worktree, and an existing name reopens it', async () => {
    const repo = tempRepo({ 'src/a': '' }, { '.env': 'PORT=3000\n' });
    const tree = await made(repo.at('src'), 'feat/login');
    expect(tree.path).toBe(`${repo.path}.worktrees/feat/login`);
    expect([
      tree.git('branch', '--show-current'),
      tree.git('status', '--porcelain'),
      tree.has('src/a'),
    ]).toEqual(['feat/login', '', true]);
    const { PORT } = tree.write({ 'src/a': 'work' }).values();
    expect(await repo.json(['new', 'feat/login'])).toMatchObject({
      path: tree.path,
      created: false,
      worktree: { name: 'feat/login', state: 'ready' },
    });
    expect([tree.values().PORT, tree.read('src/a')]).toEqual([PORT, 'work']);
  });

  test('generates a name, and takes a path', async () => {
    const repo = tempRepo();
    expect((await made(repo)).git('branch', '--show-current')).toMatch(/^[a-z]+-[a-z]+-\w{4}$/);
    expect((await made(repo, 'far', '--path', '../away/there')).path).toBe(repo.sandbox.file('away/there'));
  });

  test('checks out an existing local branch, and tracks a remote one', async () => {
    const { repo, upstream } = clonedRepo();
    upstream.git('switch', '--quiet', '-c', 'theirs');
    upstream.commit({ theirs: '' });
    repo.git('fetch', '--quiet');
    repo.commit({ mine: '' }).git('branch', 'mine');
    expect((await made(repo, 'mine')).has('mine')).toBe(true);
    const tracking = await made(repo, 'theirs');
    expect([tracking.has('theirs'), tracking.git('rev-parse', '--abbrev-ref', '@{upstream}')]).toEqual([
      true,
      'origin/theirs',
    ]);
  });

  test("starts from the remote's default branch, fetched only when a day old", async () => {
    const { repo, upstream } = clonedRepo();
    const cached = headOf(upstream);
    repo.commit({ local: '' });
    upstream.commit({ newer: '' });
    expect(headOf(await made(repo, 'one'))).toBe(cached);
    makeStale(repo);
    expect(headOf(await made(repo, 'two'))).toBe(headOf(upstream));
  });

  test('a failed fetch is tried again, from a remote of any name and a relative URL', async () => {
    const { repo, upstream } = clonedRepo();
    repo.git('remote', 'rename', 'origin', 'upstream');
    repo.git('remote', 'set-url', 'upstream', '../nowhere');
    upstream.commit({ newer: '' }).git('branch', 'theirs');
    expect((await repo.json(['new', 'one'])).warnings).toMatchObject([{ kind: 'not-fetched' }]);
    repo.git('remote', 'set-url', 'upstream', '../acme/shop');
    expect(headOf(await made(repo, 'two'))).toBe(headOf(upstream));
    repo.git('fetch', '--quiet', 'upstream');
    expect((await made(repo, 'upstream/theirs')).git('status', '-sb')).toBe('## theirs...upstream/theirs');
  });

  test("leaves the files of the user's own --no-checkout worktree", async () => {
    const repo = tempRepo({ a: 'tracked' });
    repo.git('worktree', 'add', '--quiet', '--no-checkout', '-b', 'bare', '../shop.worktrees/bare');
    repo.sandbox.write({ 'shop.worktrees/bare/a': 'mine' });
    expect((await made(repo, 'bare')).read('a')).toBe('mine');
  });

  test('falls back to the cached ref when the remote does not answer', async () => {
    const { repo } = clonedRepo();
    repo.sandbox.write({ 'bin/silent-ssh': '#!/bin/sh\nexec sleep 600\n' });
    repo.git('remote', 'set-url', 'origin', 'git@forge.invalid:acme/shop.git');
    repo.git('config', 'core.sshCommand', 'silent-ssh');
    makeStale(repo);
    const report = await repo.json(['new', 'one']);
    expect(report.warnings).toMatchObject([{ kind: 'not-fetched', subject: 'origin/main' }]);
    expect(headOf(repo, 'one')).toBe(headOf(repo, 'origin/main'));
    await repo.sandbox.settle();
  });

  test("--base head is the current worktree's HEAD, which Claude Code's baseRef can make the default", async () => {
    const { repo } = clonedRepo();
    const first = (await made(repo, 'one')).commit({ one: '' });
    expect(headOf(await made(first, 'two', '--base', 'head'))).toBe(headOf(first));
    expect(headOf(await made(repo, 'three', '--base', 'one~1'))).toBe(headOf(repo));
    repo.write({ '.claude/settings.local.json': { worktree: { baseRef: 'head' } } });
    expect(headOf(await made(first, 'four'))).toBe(headOf(first));
  });

  test('never checks out what the sparse cone leaves out', async () => {
    const repo = tempRepo({
      'api/a': '',
      'web/b': '',
      '.gitattributes': 'web/* filter=broken\n',
      'worktree.env.yaml': 'sparse: [api]',
    });
    repo.git('config', 'filter.broken.smudge', 'false');
    repo.git('config', 'filter.broken.clean', 'cat');
    repo.git('config', 'filter.broken.required', 'true');
    const tree = await made(repo, 'login');
    expect([tree.has('api/a'), tree.has('web'), tree.git('status', '--porcelain')]).toEqual([
      true,
      false,
      '',
    ]);
  });

  test('a failing checkout filter is named, and rolled back', async () => {
    const repo = tempRepo({ secret: 'x', '.gitattributes': 'secret filter=git-crypt\n' });
    repo.git('config', 'filter.git-crypt.smudge', 'false');
    repo.git('config', 'filter.git-crypt.required', 'true');
    const before = await snapshot(repo);
    const { status, stdout, stderr } = await repo.wt(['new', 'feat/login']);
    expect([status, stdout, stderr]).toEqual([1, '', expect.stringContaining('filter git-crypt failed')]);
    expect(await snapshot(repo)).toEqual(before);
    expect(repo.sandbox.has('shop.worktrees')).toBe(false);
  });

  test('a rollback leaves the directory and the branch that were there before', async () => {
    const repo = tempRepo({ secret: 'x', '.gitattributes': 'secret filter=broken\n' });
    repo.git('config', 'filter.broken.smudge', 'false');
    repo.git('config', 'filter.broken.required', 'true');
    repo.git('branch', 'login');
    mkdirSync(repo.sandbox.file('empty'));
    const before = await snapshot(repo);
    expect((await repo.wt(['new', 'login', '--path', '../empty'])).status).toBe(1);
    expect([await snapshot(repo), readdirSync(repo.sandbox.file('empty'))]).toEqual([before, []]);
  });

  test("waits while another program holds git's config", async () => {
    const { repo, upstream } = clonedRepo();
    upstream.git('branch', 'theirs');
    repo.git('fetch', '--quiet');
    const making = made(repo.write({ '.git/config.lock': '' }), 'theirs');
    await vi.waitFor(() => expect(repo.has('.git/refs/heads/theirs')).toBe(true), { timeout: 60_000 });
    await sleep(500);
    rmSync(repo.file('.git/config.lock'));
    expect((await making).git('rev-parse', '--abbrev-ref', '@{upstream}')).toBe('origin/theirs');
  });

  test.skipIf(lacks(findProgram('git-crypt'), 'git-crypt'))(
    'an unlocked git-crypt repository gives a decrypted worktree',
    async () => {
      const repo = tempRepo();
      repo.git('crypt', 'init');
      repo.commit({ '.gitattributes': 'secret filter=git-crypt diff=git-crypt\n', secret: 'plain' });
      const tree = await made(repo, 'login');
      expect([tree.read('secret'), tree.git('status', '--porcelain')]).toEqual(['plain', '']);
      await repo.ok(['rm', 'login']);
      await repo.sandbox.settle();
      expect(repo.has('.git/git-crypt/keys/default')).toBe(true);
    },
  );

  test('a missing git-lfs is named, and rolled back', async () => {
    const repo = tempRepo({ 'model.bin': 'x', '.gitattributes': '*.bin filter=lfs\n' });
    repo.git('config', 'filter.lfs.process', `${repo.sandbox.file('bin/git-lfs')} filter-process`);
    repo.git('config', 'filter.lfs.required', 'true');
    const before = await snapshot(repo);
    const { status, stdout, stderr } = await repo.wt(['new', 'login']);
    expect([status, stdout, stderr]).toEqual([1, '', expect.stringContaining('git-lfs')]);
    expect(await snapshot(repo)).toEqual(before);
  });

  test.each([
    ['../escape'],
    ['/etc/x'],
    ['a b'],
    ['.hidden'],
    ['https://forge.invalid/acme/shop'],
    ['ok', '--base', 'nowhere'],
  ])('%s changes nothing', async (...args) => {
    const repo = tempRepo();
    const before = await snapshot(repo);
    expect((await repo.wt(['new', ...args])).status).toBe(2);
    expect(await snapshot(repo)).toEqual(before);
  });

  test('a faulty config on the branch makes no worktree', async () => {
    const repo = tempRepo({ 'worktree.env.yaml': 'prots: 1' });
    expect(await repo.wt(['new', 'login'])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining('worktree.env.yaml:1'),
    });
    expect(repo.git('branch', '--list', 'login')).toBe('');
  });

  test("runs the repository's post-checkout hook, as git would", async () => {
    const repo = tempRepo({}, { '.git/hooks/post-checkout': '#!/bin/sh\necho "$@" > .env.hook\n' });
    expect((await made(repo, 'login')).read('.env.hook')).toBe(`${'0'.repeat(40)} ${headOf(repo)} 1\n`);
  });

  test('thirty at once, then thirty rm at once, all succeed and leave nothing', async () => {
    const { repo } = clonedRepo();
    makeStale(repo);
    const before = await snapshot(repo);
    const names = Array.from({ length: 30 }, (_, index) => `team${index}/login`);
    const trees = await Promise.all(names.map((name) => made(repo, name)));
    expect(new Set(trees.map((tree) => tree.values().PORT)).size).toBe(30);
    await Promise.all(names.map((name) => repo.ok(['rm', name])));
    await repo.sandbox.settle();
    expect(await snapshot(repo)).toEqual(before);
    expect(repo.sandbox.has('shop.worktrees')).toBe(false);
  });
});

describe('a pull request', () => {
  const fork = {
    'worktree.env.yaml': 'setup: [touch .env.ran]\nteardown: [touch ../torn]\nenv: { FROM: fork }',
  };

  function withRequest(ref) {
    const { repo, upstream } = clonedRepo({
      'worktree.env.yaml': 'env: { FROM: main }\nsetup: [touch .env.ran]',
    });
    upstream.git('switch', '--quiet', '--detach');
    upstream.commit(fork).git('update-ref', ref, 'HEAD');
    return { repo, upstream };
  }

  test.each([
    ['#12', 'refs/pull/12/head'],
    ['#12', 'refs/merge-requests/12/head'],
    ['https://github.invalid/acme/shop/pull/12/files', 'refs/pull/12/head'],
    ['https://gitlab.invalid/acme/shop/-/merge_requests/12', 'refs/merge-requests/12/head'],
  ])('%s is fetched from %s', async (name, ref) => {
    const { repo, upstream } = withRequest(ref);
    const tree = await made(repo, name);
    expect([tree.git('branch', '--show-current'), headOf(tree)]).toEqual(['pr-12', headOf(upstream)]);
  });

  test("gets the main checkout's config and runs none of its code, until up is typed", async () => {
    const { repo } = withRequest('refs/pull/12/head');
    const { path, warnings, worktree } = await repo.json(['new', '#12']);
    const tree = await made(repo, 'pr-12');
    expect([tree.path, worktree.state, warnings]).toMatchObject([
      path,
      'partial',
      [{ kind: 'untrusted', command: 'wt-env up' }],
    ]);
    expect([tree.values().FROM, tree.has('.env.ran')]).toEqual(['main', false]);
    expect(tree.values().PORT).not.toBe('3000');
    await tree.ok(['up']);
    expect([tree.values().FROM, tree.has('.env.ran')]).toEqual(['fork', true]);
  });

  test('runs none of the git hooks that it brings', async () => {
    const { repo, upstream } = withRequest('refs/pull/12/head');
    const hook = '#!/bin/sh\ntouch "$HOME/hooked"\n';
    upstream
      .commit(
        Object.fromEntries(
          ['post-index-change', 'reference-transaction', 'post-checkout'].map((name) => [
            `.githooks/${name}`,
            hook,
          ]),
        ),
      )
      .git('update-ref', 'refs/pull/12/head', 'HEAD');
    repo.git('config', 'core.hooksPath', '.githooks');
    await made(repo, '#12');
    expect(repo.sandbox.has('home/hooked')).toBe(false);
  });

  test.skipIf(
    lacks(findProgram('git', [NEW_GIT]) === `${NEW_GIT}/git`, 'git 2.54, in $WT_ENV_TEST_NEW_GIT_BIN'),
  )("runs none of its scripts through the hooks or the monitor in git's config", async () => {
    const { repo, upstream } = withRequest('refs/pull/12/head');
    upstream
      .commit({ check: '#!/bin/sh\ntouch "$HOME/hooked"\n', 'api/a': '' })
      .git('update-ref', 'refs/pull/12/head', 'HEAD');
    repo.write({ 'worktree.env.yaml': 'sparse: [api]' });
    repo.git('config', 'hook.my=check.command', 'test ! -x check || ./check');
    for (const event of ['post-index-change', 'reference-transaction', 'post-checkout'])
      repo.git('config', '--add', 'hook.my=check.event', event);
    repo.git('config', 'core.fsmonitor', './check');
    const env = { PATH: `${NEW_GIT}:${repo.sandbox.env.PATH}` };
    await repo.ok(['new', '#12'], { env });
    await repo.ok(['rm', 'pr-12'], { env });
    expect(repo.sandbox.has('home/hooked')).toBe(false);
  });

  test('that is checked out in another worktree is not trusted when that is reopened', async () => {
    const { repo } = withRequest('refs/pull/12/head');
    const tree = await made(repo, 'mine');
    tree.git('pull', '--quiet', '--no-rebase', 'origin', 'refs/pull/12/head');
    tree.git('switch', '--quiet', '-c', 'fork');
    await made(repo, 'mine');
    expect(tree.values().FROM).toBe('main');
  });

  test('that has moved on is caught up with, or reported when its worktree is open', async () => {
    const { repo, upstream } = withRequest('refs/pull/12/head');
    await made(repo, '#12');
    upstream.commit({ more: '' }).git('update-ref', 'refs/pull/12/head', 'HEAD');
    expect((await repo.json(['new', '#12'])).warnings[0]).toMatchObject({ kind: 'request-differs' });
    await repo.ok(['rm', 'pr-12']);
    expect(headOf(await made(repo, '#12'))).toBe(headOf(upstream));
  });

  test.each([
    ['another path', 'https://one.invalid/vendor/shop'],
    ['another host', 'https://two.invalid/acme/shop'],
  ])("of a remote with %s is not taken for origin's of that number", async (_title, url) => {
    const { repo, upstream } = withRequest('refs/pull/12/head');
    const other = repo.sandbox.repository(fork, {}, 'vendor/shop');
    other.commit({ theirs: '' }).git('update-ref', 'refs/pull/12/head', 'HEAD');
    repo.git('remote', 'set-url', 'origin', 'git@one.invalid:acme/shop.git');
    repo.git('remote', 'add', 'vendor', url);
    repo.git('config', `url.${upstream.path}.insteadOf`, 'git@one.invalid:acme/shop.git');
    repo.git('config', `url.${other.path}.insteadOf`, url);
    expect(headOf(await made(repo, '#12'))).toBe(headOf(upstream));
    await made(repo, `${url}/pull/12`);
    const tree = await made(repo, 'pr-12@vendor');
    expect([headOf(tree), tree.has('.env.ran')]).toEqual([headOf(other), false]);
  });

  test('whose own config was passed over is not called ready', async () => {
    const { repo, upstream } = clonedRepo();
    upstream.git('switch', '--quiet', '--detach');
    upstream.commit(fork).git('update-ref', 'refs/pull/12/head', 'HEAD');
    expect(await repo.json(['new', '#12'])).toMatchObject({
      worktree: { state: 'partial' },
      warnings: [{ kind: 'untrusted' }],
    });
  });

  test('that does not exist is named', async () => {
    const { repo } = clonedRepo();
    expect(await repo.wt(['new', '#99'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('Cannot fetch #99 from origin'),
    });
  });
});
