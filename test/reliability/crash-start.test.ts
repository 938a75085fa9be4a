import { describe, expect, test } from 'vitest';
import { expectNothingRuns, pageAt, serverProject } from '../start/support.ts';
import { snapshot } from '../support/snapshot.ts';
import { forEachRow, killAt, momentsOf } from './support/crashes.ts';
import { PATIENCE } from './support/effort.ts';

describe('SIGKILL', { timeout: PATIENCE }, () => {
  test('at any moment of start or stop, the same command finishes it, and down leaves no process or log', async () => {
    async function rehearse() {
      const { repo } = await serverProject({}, { start: 'node server.js' });
      const tree = repo.addWorktree('login');
      const before = await snapshot(repo);
      await tree.ok(['up']);
      const inStart = await momentsOf(tree, ['start'], / (?:rename|program) /);
      const inStop = await momentsOf(tree, ['stop'], / (?:signal|rm|rename) /);
      await tree.ok(['down']);
      return { repo, tree, before, inStart, inStop };
    }
    const first = await rehearse();
    await forEachRow(
      [first.inStart, first.inStop],
      first,
      rehearse,
      async ({ repo, tree, before }, inStart, inStop) => {
        await tree.ok(['up']);
        await killAt(inStart, tree, ['start']);
        const [{ url }] = (await tree.json(['start'])).urls;
        expect(await pageAt(url)).toMatch(/^\d+$/);
        await killAt(inStop, tree, ['stop']);
        await tree.ok(['stop']);
        await expectNothingRuns(repo);
        await killAt(inStart, tree, ['start']);
        await tree.ok(['down']);
        await expectNothingRuns(repo);
        expect(await snapshot(repo)).toEqual(before);
      },
    );
  });
});
