import { describe, expect, test } from 'vitest';
import { KINDS } from '../../src/features/index.ts';
import { sendTo } from '../support/servers/redis.ts';
import { forEachRow, journalledKinds, killAt, momentsOf, outline } from './support/crashes.ts';
import { LONG, PATIENCE } from './support/effort.ts';
import { addFullWorktree, fullProject, isComposeKind, lacksServers, useServers } from './support/scenes.ts';

describe.skipIf(lacksServers())('SIGKILL', { timeout: PATIENCE }, () => {
  const servers = useServers();

  /** One undisturbed `up` and `down` give the moments to die at, and the states to come back to. */
  async function rehearse() {
    const project = await fullProject(servers);
    const { repo, sandbox, look } = project;
    const tree = addFullWorktree(repo);
    const before = await look();
    const inUp = await momentsOf(tree, ['up']);
    const provisioned = outline(await look(), sandbox);
    expect(journalledKinds(sandbox).sort()).toEqual(
      Object.keys(KINDS)
        .filter((kind) => !isComposeKind(kind) && kind !== 'claimed-port')
        .sort(),
    );
    const inDown = await momentsOf(tree, ['down']);
    const up = async () => {
      const { worktree } = await tree.json(['up']);
      expect(worktree.state).toBe('ready');
      expect(outline(await look(), sandbox)).toEqual(provisioned);
      expect(await sendTo(tree.values().REDIS_URL, 'GET', 'cart')).toBe('from main');
      expect(sandbox.read('home/set-up')).toBe(`${tree.values().DATABASE_URL}\n`);
    };
    const down = async () => {
      await tree.ok(['down']);
      expect(await look()).toEqual(before);
    };
    await down();
    return { tree, inUp, inDown, up, down };
  }

  test('at any moment of up or of down, the same command again finishes it', async () => {
    const scene = await rehearse();
    await forEachRow(
      [scene.inUp, scene.inDown],
      scene,
      rehearse,
      async ({ tree, up, down }, inUp, inDown) => {
        await killAt(inUp, tree, ['up']);
        await up();
        await killAt(inDown, tree, ['down']);
        await down();
      },
    );
  });

  test('at any moment of up, down restores everything', async () => {
    const scene = await rehearse();
    await forEachRow([scene.inUp], scene, rehearse, async ({ tree, down }, moment) => {
      await killAt(moment, tree, ['up']);
      expect(tree.git('status', '--porcelain')).toBe('');
      await down();
    });
  });

  test('in the middle of down, up provisions it all again', async () => {
    const scene = await rehearse();
    const moments = scene.inDown.filter(
      (moment) => LONG || / note |request|ports|sparse|database/.test(moment),
    );
    await forEachRow([moments], scene, rehearse, async ({ tree, up, down }, moment) => {
      await up();
      await killAt(moment, tree, ['down']);
      await up();
      await down();
    });
  });
});
