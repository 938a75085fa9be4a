import { readdirSync, readFileSync } from 'node:fs';
import { homedir, tmpdir } from 'node:os';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { JOURNAL_FORMAT } from '../../src/engine/journal-format.ts';
import { lacksCompose } from '../support/compose.ts';
import { PROJECT, Sandbox } from '../support/sandbox.ts';
import { loadFixture, writeFixture } from './support/fixture.ts';
import { lacksServers, useServers } from './support/scenes.ts';

const FIXTURES = join(PROJECT, 'test/fixtures/state');
const versions = readdirSync(FIXTURES);

test('the present journal format has a fixture (test/fixtures/write-state)', () => {
  const formatOf = (version) =>
    readFileSync(join(FIXTURES, version, 'journal.jsonl.txt'), 'utf8').match(/\d+/)[0];
  expect(versions.map(formatOf)).toContain(String(JOURNAL_FORMAT));
});

describe.skipIf(lacksServers())('the state that is left by', () => {
  const servers = useServers();

  async function expectTornDown(folder) {
    const { sandbox, repo, tree, look, before } = await loadFixture(folder, servers);
    const { DATABASE_URL } = tree.values('.env.local');
    const [listed] = (await repo.json(['ls'])).worktrees;
    expect(listed).toMatchObject({ name: 'login', ports: { PORT: Number(tree.values().PORT) } });
    expect((await tree.ok(['env'])).stdout).toContain(`DATABASE_URL=${DATABASE_URL}\n`);
    expect((await tree.json(['down'])).warnings).toEqual([]);
    expect(sandbox.read('home/torn-down')).toBe(`${DATABASE_URL}\n`);
    expect(await look()).toEqual(before);
  }

  describe.each(versions)('version %s', (version) => {
    test('is read, and taken down', () => expectTornDown(join(FIXTURES, version)));

    test('is reclaimed once its worktree is gone', async () => {
      const { repo, tree, look, before } = await loadFixture(join(FIXTURES, version), servers);
      repo.git('worktree', 'remove', '--force', tree.path);
      await repo.ok(['gc']);
      const withoutWorktrees = ({ git, ...rest }) => ({ ...rest, files: {}, git: { ...git, worktrees: '' } });
      expect(withoutWorktrees(await look())).toEqual(withoutWorktrees(before));
    });
  });

  test.skipIf(lacksCompose())(
    'this version makes a fixture, with no path of this machine in it',
    async () => {
      const folder = process.env.WT_ENV_NEW_FIXTURE ?? new Sandbox().file('fixture');
      await writeFixture(folder, servers);
      const text = readdirSync(folder)
        .map((name) => readFileSync(join(folder, name), 'utf8'))
        .join('');
      for (const path of [PROJECT, `${tmpdir()}/`, `${homedir()}/`, process.execPath])
        expect(text).not.toContain(path);
      await expectTornDown(folder);
    },
  );
});
