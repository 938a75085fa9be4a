import { execFileSync } from 'node:child_process';
import { copyFileSync, existsSync, mkdirSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findProgram, lacks } from '../support/programs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { claimsOf, journalsOf } from '../support/snapshot.ts';
import { killAt } from './support/crashes.ts';
import { lacksServers, seed, useServers } from './support/scenes.ts';

const mkfs = findProgram('mkfs.ext4', ['/usr/sbin']);
const hasLoopDevices = mkfs && process.getuid() === 0 && existsSync('/dev/loop-control');

/** A filesystem whose image has only what has reached the disk, as after a power cut. */
function volatileDisk(sandbox) {
  const [path, image, survivor] = ['disk', 'image', 'survivor'].map((name) => sandbox.file(name));
  mkdirSync(path);
  execFileSync(mkfs, ['-q', image, '32M'], { stdio: 'ignore' });
  execFileSync('mount', ['-o', 'loop,commit=600', image, path]);
  onTestFinished(() => execFileSync('umount', ['--lazy', path]));
  return {
    flush: () => execFileSync('sync', ['-f', path]),
    cutPower() {
      copyFileSync(image, survivor);
      execFileSync('umount', ['--lazy', path]);
      execFileSync('mount', ['-o', 'loop', survivor, path]);
    },
  };
}

describe.skipIf(lacksServers() || lacks(hasLoopDevices, 'e2fsprogs, and run them as root'))(
  'a power cut',
  () => {
    const servers = useServers();

    test.each([
      ['while the server names the clone', 'during request comment on #1'],
      ['just after up', undefined],
    ])('%s leaves a database that down still finds', async (_title, moment) => {
      await seed(servers);
      const sandbox = new Sandbox();
      const disk = volatileDisk(sandbox);
      sandbox.env.XDG_STATE_HOME = sandbox.file('disk/state');
      sandbox.state = sandbox.file('disk/state/wt-env');
      const repo = sandbox.repository(
        {},
        { '.env': `DATABASE_URL=${servers.postgres.url('shop')}\n` },
        'disk/shop',
      );
      const tree = repo.addWorktree('login', sandbox.file('disk/login'));
      disk.flush();
      await (moment ? killAt(moment, tree, ['up']) : tree.ok(['up']));
      sandbox.write({ 'disk/unflushed': 'lost' });
      disk.cutPower();
      expect(sandbox.has('disk/unflushed')).toBe(false);
      expect(await servers.postgres.databases()).toHaveLength(2);

      await tree.ok(['down']);
      expect(await servers.postgres.databases()).toEqual(['shop']);
      expect([journalsOf(sandbox), claimsOf(sandbox)]).toEqual([[], {}]);
      expect((await tree.json(['up'])).worktree.state).toBe('ready');
      expect(tree.values().DATABASE_URL).toContain('/shop_login_');
    });
  },
);
