import { appendFileSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { claimsOf, journalsOf } from '../support/snapshot.ts';
import { configured, lacksServers, smallProject, useServers } from './support/scenes.ts';

const change = (path, edit) => writeFileSync(path, edit(readFileSync(path, 'utf8')));
const flat = (text) => text.replace(/\s+/g, ' ');

describe.skipIf(lacksServers())('with a worktree that has a database', () => {
  const servers = useServers();

  async function provisioned() {
    const { repo, sandbox, look } = await smallProject(servers);
    const tree = repo.addWorktree('login');
    const before = await look();
    await tree.ok(['up']);
    const downRestores = async () => {
      await tree.ok(['down']);
      expect(await look()).toEqual(before);
    };
    /** Each command exits 1 with the cause and no password, and nothing changes. */
    async function allRefuse(commands, cause) {
      const found = await look();
      for (const { status, stdout, stderr } of await Promise.all(commands.map((args) => tree.wt(args)))) {
        expect([status, flat(stdout + stderr)]).toEqual([1, expect.stringMatching(cause)]);
        expect(stdout + stderr).not.toContain('s3cret');
      }
      expect(await look()).toEqual(found);
    }
    return { repo, sandbox, tree, look, journal: journalsOf(sandbox)[0], downRestores, allRefuse };
  }

  test.each([
    ['a garbled line', (text) => text.replace('{"begin":{"kind":"database"', '{"beg')],
    ['a block of NUL bytes', (text) => `${'\0'.repeat(99)}${text.slice(99)}`],
    ['nothing left in it', () => ''],
  ])('a journal with %s drops nothing; without it, the backup takes over', async (_title, damage) => {
    const { journal, downRestores, allRefuse } = await provisioned();
    change(journal, damage);
    await allRefuse([['up'], ['rm', '.'], ['gc'], ['doctor']], /is damaged at line.*Delete that file/);
    rmSync(journal);
    await downRestores();
  });

  test('a last line that a crash cut off is passed over', async () => {
    const { tree, journal, downRestores } = await provisioned();
    appendFileSync(journal, '{"begin":{"kind":"data\0\0\0');
    expect((await tree.json(['up'])).changes).toEqual([]);
    await downRestores();
  });

  test('a journal of a newer format is left as it is', async () => {
    const { journal, allRefuse } = await provisioned();
    change(journal, (text) => text.replace('"format":1', '"format":2'));
    await allRefuse([['up'], ['down'], ['gc', '--force'], ['doctor']], /newer wt-env.*Upgrade wt-env/);
  });

  test('a journal with an unknown kind of effect is not torn down by halves', async () => {
    const { journal, allRefuse } = await provisioned();
    appendFileSync(journal, '{"begin":{"kind":"tunnel","key":"tunnel","step":"ports","label":"tunnel"}}\n');
    await allRefuse([['down']], /tunnel.*newer wt-env.*Upgrade wt-env/);
  });

  test('an emptied id file does not make the worktree pass for gone', async () => {
    const { repo, downRestores, allRefuse } = await provisioned();
    const file = repo.file('.git/worktrees/login/wt-env/id');
    const id = readFileSync(file);
    writeFileSync(file, '');
    await repo.ok(['up']);
    await repo.sandbox.settle();
    await allRefuse([['up'], ['gc']], /id is damaged/);
    writeFileSync(file, id);
    await downRestores();
  });

  test('after the state directory is deleted, up keeps the port and the data, and down takes them back', async () => {
    const { sandbox, tree, look, downRestores } = await provisioned();
    const found = await look();
    rmSync(sandbox.state, { recursive: true });
    expect((await tree.json(['up'])).changes).toMatchObject([{ kind: 'redirect-table' }]);
    expect(await look()).toEqual(found);
    rmSync(sandbox.state, { recursive: true });
    await downRestores();
  });

  test('after the state directory is deleted, gc brings it back, so that a later removal is reclaimed', async () => {
    const { repo, sandbox, tree } = await provisioned();
    rmSync(sandbox.state, { recursive: true });
    await repo.ok(['gc']);
    repo.git('worktree', 'remove', tree.path);
    await repo.ok(['gc']);
    expect(await servers.postgres.databases()).toEqual(['shop']);
  });
});

describe("a stopped worktree's port and index are not handed out again", () => {
  const pooled = () => configured({ ports: { PORT: { default: 3000, pool: '9340-9349' } } });
  const valuesOf = (tree) =>
    ['PORT', 'WT_INDEX'].map((name) => `${name}=${tree.values('.env.worktree')[name]}`);

  test('after the state directory is deleted', async () => {
    const repo = pooled();
    const first = await repo.provision('first');
    rmSync(repo.sandbox.state, { recursive: true });
    const second = await repo.provision('second');
    expect(new Set([first, second].flatMap(valuesOf)).size).toBe(4);
  });

  test.each([
    ['cut off', (text) => text.slice(0, 40), /registry .* is damaged.*Delete it/],
    ['filled with NUL bytes', (text) => '\0'.repeat(text.length), /registry .* is damaged.*Delete it/],
    ['of a newer format', (text) => text.replace('"format":1', '"format":2'), /newer wt-env.*Upgrade/],
  ])('with a registry that is %s, or once that is deleted', async (_title, damage, cause) => {
    const repo = pooled();
    const first = await repo.provision('first');
    const claims = claimsOf(repo.sandbox);
    const registry = join(repo.sandbox.state, 'registry.json');
    change(registry, damage);
    const second = repo.addWorktree('second');
    const { status, stderr } = await second.wt(['up']);
    expect([status, flat(stderr)]).toEqual([1, expect.stringMatching(cause)]);
    expect(second.values().PORT).not.toBe('3000');
    rmSync(registry);
    await second.ok(['up']);
    expect(claimsOf(repo.sandbox)).toMatchObject(claims);
    expect(new Set([first, second].flatMap(valuesOf)).size).toBe(4);
  });
});
