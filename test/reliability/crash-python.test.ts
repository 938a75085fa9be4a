import { symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { tempRepo } from '../support/sandbox.ts';
import { snapshot } from '../support/snapshot.ts';
import { forEachRow, killAt, momentsOf } from './support/crashes.ts';
import { PATIENCE } from './support/effort.ts';

const PACKAGES = '.venv/lib/python3.12/site-packages';
const RUN = ['run', '--', 'true'];

describe('SIGKILL', { timeout: PATIENCE }, () => {
  test('while run writes wt-env.pth or down removes it, nothing is left, and a linked environment is never written', async () => {
    async function rehearse() {
      const repo = tempRepo(
        { '.gitignore': '.venv\n', 'requirements.txt': '', 'api/requirements.txt': '' },
        { [`api/${PACKAGES}/a.py`]: '' },
      );
      const tree = repo.addWorktree('login').write({ [`${PACKAGES}/a.py`]: '' });
      symlinkSync(repo.file('api/.venv'), tree.file('api/.venv'));
      const before = await snapshot(repo);
      const changesIn = async (args, change) =>
        (await momentsOf(tree, args, change)).filter((moment) => change.test(moment));
      await tree.ok(['up']);
      const inRun = await changesIn(RUN, / (?:writeFile|rename) /);
      expect([tree.has(`${PACKAGES}/wt-env.pth`), repo.has(`api/${PACKAGES}/wt-env.pth`)]).toEqual([
        true,
        false,
      ]);
      return { repo, tree, before, inRun, inDown: await changesIn(['down'], / rm /) };
    }
    const first = await rehearse();
    await forEachRow(
      [first.inRun, first.inDown],
      first,
      rehearse,
      async ({ repo, tree, before }, inRun, inDown) => {
        await tree.ok(['up']);
        await (inRun ? killAt(inRun, tree, RUN) : tree.ok(RUN));
        await killAt(inDown, tree, ['down']);
        await tree.ok(['down']);
        expect(await snapshot(repo)).toEqual(before);
      },
    );
  });
});
