import { execFileSync, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import {
  appendFileSync,
  chmodSync,
  cpSync,
  mkdirSync,
  rmSync,
  statSync,
  truncateSync,
  writeFileSync,
} from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { describe, expect, onTestFinished, test } from 'vitest';
import { asOrdinaryUser } from '../support/ordinary-user.ts';
import { lacks } from '../support/programs.ts';
import { claimsOf, filesOf, journalsOf, recoverableOf, snapshot } from '../support/snapshot.ts';
import { configured, lacksServers, smallProject, useServers } from './support/scenes.ts';

const mayMount = spawnSync('unshare', ['--mount', 'mount', '-t', 'tmpfs', 'none', tmpdir()]).status === 0;

const failure = (pattern) => ({ status: 1, stderr: expect.stringMatching(pattern) });

describe.skipIf(lacks(mayMount, 'util-linux, and run them as root'))('a full disk', () => {
  const PAGE = 4096;

  function smallDisk(sandbox, directory) {
    const path = sandbox.file(directory);
    mkdirSync(path, { recursive: true });
    execFileSync('mount', ['-t', 'tmpfs', '-o', 'size=1m', 'none', path]);
    onTestFinished(() => execFileSync('umount', ['--lazy', path]));
    const filler = `${path}/filler`;
    return {
      fill(freePages = 0) {
        expect(() => writeFileSync(filler, Buffer.alloc(2 ** 21))).toThrow('ENOSPC');
        truncateSync(filler, statSync(filler).size - freePages * PAGE);
      },
      free: () => rmSync(filler),
    };
  }

  test.each([
    ['the worktree', 'trees'],
    ['the state directory', 'state'],
  ])(
    'under %s, wherever it stops up, is named; down then restores and up finishes',
    async (_title, directory) => {
      const repo = configured({ include: ['.env', 'secrets/'] }, { 'secrets/key': 'k'.repeat(2 * PAGE) });
      const disk = smallDisk(repo.sandbox, directory);
      const tree = repo.addWorktree('login');
      const before = await snapshot(repo);
      let freePages = 0;
      for (; ; freePages++) {
        disk.fill(freePages);
        const result = await tree.wt(['up']);
        if (result.status === 0) break;
        expect(result).toMatchObject(failure(/no space left.*Free some disk space/s));
        expect(tree.git('status', '--porcelain')).toBe('');
        if (tree.has('.env')) expect(tree.values().PORT).not.toBe('3000');
        disk.free();
        if (freePages % 2) expect((await tree.json(['up'])).worktree.state).toBe('ready');
        await tree.ok(['down']);
        expect(await snapshot(repo)).toEqual(before);
      }
      expect(freePages).toBeGreaterThan(1);
    },
  );

  test('does not stop rm, which is how one frees it', async () => {
    const names = Array.from({ length: 100 }, (_, index) => [`secrets/${'key'.repeat(20)}-${index}`, 'key']);
    const repo = configured({ include: ['.env', 'secrets/'] }, Object.fromEntries(names));
    const disk = smallDisk(repo.sandbox, 'disk');
    repo.sandbox.env.XDG_STATE_HOME = repo.sandbox.file('disk/state');
    repo.sandbox.state = repo.sandbox.file('disk/state/wt-env');
    const tree = repo.addWorktree('login', repo.sandbox.file('disk/login'));
    await tree.ok(['up']);
    // The journal's last page would have room for a few more lines.
    const [journal] = journalsOf(repo.sandbox);
    appendFileSync(
      journal,
      `${'{"note":"padding"}'.padEnd(2 * PAGE - (statSync(journal).size % PAGE) - 1)}\n`,
    );
    disk.fill();
    await repo.ok(['rm', 'login']);
    expect([tree.has('.'), claimsOf(repo.sandbox)]).toEqual([false, {}]);
  });

  test('that has no room for the recoverable files keeps the worktree; a socket is not among them', async () => {
    const repo = configured({});
    const disk = smallDisk(repo.sandbox, 'state');
    const tree = await repo.provision('login');
    tree.write({ 'secrets/note': 'n'.repeat(20 * PAGE) });
    const server = createServer().listen(tree.file('secrets/app.sock'));
    onTestFinished(() => server.close());
    await once(server, 'listening');
    disk.fill(4);
    expect(await repo.wt(['rm', 'login'])).toMatchObject(failure(/Free some disk space/));
    expect([tree.has('secrets/note'), recoverableOf(repo.sandbox)]).toEqual([true, []]);
    disk.free();
    await repo.ok(['rm', 'login']);
    expect(recoverableOf(repo.sandbox)).toEqual(['n'.repeat(20 * PAGE)]);
  });
});

describe('a read-only directory', () => {
  function scene() {
    const repo = configured({ include: ['.env', 'secrets/'] }, { 'secrets/key': 'key' });
    const tree = repo.addWorktree('login');
    const user = asOrdinaryUser(repo.sandbox);
    mkdirSync(repo.sandbox.state, { recursive: true });
    const succeeds = async (checkout, args) =>
      expect(await user.wt(checkout, args)).toMatchObject({ status: 0 });
    /** The error names the directory and what to do; once it is writable again, the same command works. */
    async function refusedUnder(directory, checkout, args, meanwhile = () => {}) {
      user.takeOver();
      chmodSync(directory, 0o555);
      const result = await user.wt(checkout, args);
      chmodSync(directory, 0o755);
      expect(result).toMatchObject(failure(/permission denied.*Give yourself access/is));
      expect(result.stderr).toContain(directory);
      meanwhile();
      await succeeds(checkout, args);
    }
    return { repo, tree, user, succeeds, refusedUnder };
  }

  test('stops up and down with its name, and each finishes later', async () => {
    const { repo, tree, refusedUnder } = scene();
    const before = await snapshot(repo);
    for (const [inUp, inDown] of [
      [repo.sandbox.state, tree.file('secrets')],
      [tree.path, tree.path],
      [repo.file('.git/info'), repo.file('.git/info')],
    ]) {
      await refusedUnder(inUp, tree, ['up']);
      await refusedUnder(inDown, tree, ['down']);
      expect(await snapshot(repo)).toEqual(before);
    }
  });

  test('above the worktree stops rm with every file in its place', async () => {
    const { repo, tree, refusedUnder } = scene();
    const files = filesOf(tree.write({ 'notes.log': 'note' }).path);
    await refusedUnder(repo.sandbox.file('trees'), repo, ['rm', 'login'], () =>
      expect([filesOf(tree.path), recoverableOf(repo.sandbox)]).toEqual([files, []]),
    );
    expect(recoverableOf(repo.sandbox)).toEqual(['note']);
  });
});

describe.skipIf(lacksServers())('a database server that is stopped', () => {
  const servers = useServers();

  test('keeps the journal and the ports through rm and gc, until it is back', async () => {
    const { repo, sandbox, look } = await smallProject(servers);
    const before = await look();
    const [kept, gone] = [await repo.provision('kept'), await repo.provision('gone')];
    const claims = claimsOf(sandbox);
    repo.git('worktree', 'remove', gone.path);
    repo.git('branch', '-D', 'gone');
    await servers.postgres.halt();
    const results = [await repo.wt(['rm', 'kept']), await repo.wt(['gc'])];
    await servers.postgres.resume();
    const named = failure(new RegExp(`127.0.0.1:${servers.postgres.port}`));
    expect(results).toMatchObject([named, named]);
    expect([kept.has('.'), claimsOf(sandbox)]).toEqual([true, claims]);
    await repo.ok(['rm', 'kept']);
    await repo.ok(['gc']);
    expect(await look()).toEqual(before);
  });
});

describe('what the user has done since up', () => {
  test('down keeps an env file that has outgrown the limit, or is text no more', async () => {
    const tree = await configured({}).provision('login');
    appendFileSync(tree.file('.env'), '#'.repeat(2 ** 20));
    appendFileSync(tree.file('.env.worktree'), '\0');
    const { warnings } = await tree.json(['down']);
    expect(warnings.map(({ subject }) => subject).sort()).toEqual(['.env', '.env.worktree']);
    expect(claimsOf(tree.sandbox)).toEqual({});
  });

  test('down leaves files of ours that have been committed', async () => {
    const tree = await configured({ include: ['.env', 'secrets/'] }, { 'secrets/key': 'key' }).provision(
      'login',
    );
    tree.git('add', '--force', '.env', 'secrets/key');
    await tree.commit().ok(['down']);
    expect(tree.git('status', '--porcelain', '--ignored')).toBe('');
  });

  test('rm keeps an edited copy that lies in a build directory', async () => {
    const repo = configured({ include: ['build/signing.key'] }, { 'build/signing.key': 'key' }).commit({
      'build.gradle': '',
    });
    (await repo.provision('login')).write({ 'build/signing.key': 'edited', 'build/app.js': 'output' });
    await repo.ok(['rm', 'login']);
    expect(recoverableOf(repo.sandbox)).toEqual(['edited']);
  });

  test.skipIf(process.platform === 'darwin')(
    'rm refuses an ignored file whose name is not UTF-8',
    async () => {
      const repo = configured({});
      const tree = await repo.provision('login');
      writeFileSync(Buffer.from(tree.file('caf\xE9.log'), 'latin1'), 'note');
      expect(await repo.wt(['rm', 'login'])).toMatchObject(failure(/not UTF-8/));
    },
  );

  test("down in a copy that was made with cp takes nothing of the original's", async () => {
    const repo = configured({});
    const tree = await repo.provision('login');
    const before = await snapshot(repo);
    cpSync(tree.path, `${tree.path}-backup`, { recursive: true });
    expect(await repo.wt(['down', `${tree.path}-backup`])).toMatchObject(failure(/is a copy of/));
    expect(await snapshot(repo)).toEqual(before);
  });

  test('the excludes that down leaves for edited files go with the worktree', async () => {
    const repo = configured({ include: ['.env', 'local.conf'] });
    repo.git('branch', 'older');
    repo.commit({ '.gitignore': '.env\nlocal.conf\n' }).write({ 'local.conf': 'a' });
    const before = await snapshot(repo);
    repo.git('worktree', 'add', '--quiet', '../older', 'older');
    const tree = repo.at('../older');
    await tree.ok(['up']);
    for (const path of ['.env.worktree', 'local.conf']) appendFileSync(tree.file(path), 'MINE=1\n');
    await tree.ok(['down']);
    await repo.ok(['gc']);
    expect([tree.has('local.conf'), tree.git('status', '--porcelain')]).toEqual([true, '']);
    repo.git('worktree', 'remove', tree.path);
    await repo.ok(['gc']);
    expect(await snapshot(repo)).toEqual(before);
  });
});
