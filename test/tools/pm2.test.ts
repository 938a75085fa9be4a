import { existsSync, readFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { isAlive } from '../../src/system/processes/table.ts';
import { findProgram, lacks } from '../support/programs.ts';
import { Sandbox } from '../support/sandbox.ts';
import { install } from './support.ts';

const PM2 = findProgram('pm2', [`${process.env.WT_ENV_TEST_MANAGERS}/pm2/node_modules/.bin`]);

function shop() {
  const sandbox = new Sandbox({ PM2_DISABLE_VERSION_CHECK: 'true' });
  install(sandbox, 'pm2', PM2);
  return sandbox.repository({
    'worktree.env.yaml': 'install: false\n',
    'package.json': { scripts: { dev: 'pm2 start app.js --name shop' } },
    'app.js': 'setTimeout(() => {}, 6e5);',
  });
}

/** The daemon's pid and its app's. */
const pidsIn = (home) =>
  ['pm2.pid', 'pids/shop-0.pid'].map((file) => Number(readFileSync(`${home}/${file}`, 'utf8')));

describe.skipIf(lacks(PM2, 'pm2'))('U8: pm2', () => {
  test("the worktree's app has a daemon of its own, which `down` removes; the main checkout's is untouched", async () => {
    const repo = shop();
    await repo.exec('npm', ['run', 'dev']);
    const main = pidsIn(repo.sandbox.file('home/.pm2'));
    const tree = await repo.provision('login');
    const { PM2_HOME } = (await tree.json(['env'])).values;
    // As in an activated shell, so the daemon has no mark of ours.
    await tree.exec('npm', ['run', 'dev'], { env: { PM2_HOME } });
    const own = pidsIn(PM2_HOME);
    expect((await tree.ok(['run', '--', 'pm2', 'pid', 'shop'])).stdout.trim()).toBe(String(own[1]));
    expect([...main, ...own].filter(isAlive)).toHaveLength(4);

    expect((await tree.json(['down'])).warnings).toEqual([]);
    expect([...main, ...own].filter(isAlive)).toEqual(main);
    expect(existsSync(PM2_HOME)).toBe(false);
  });

  test('an ecosystem file is enough for a home of its own', async () => {
    const tree = await new Sandbox().repository({ 'ecosystem.config.js': '' }).provision('login');
    expect((await tree.json(['env'])).values.PM2_HOME).toContain('wt-env-pm2-');
  });

  test('under a long state directory its sockets still fit, and it stays while it runs an app of another checkout', async () => {
    const repo = shop();
    repo.sandbox.env.XDG_STATE_HOME = repo.sandbox.file('state/'.repeat(12));
    const tree = await repo.provision('login');
    const { PM2_HOME } = (await tree.json(['env'])).values;
    expect(`${PM2_HOME}/interactor.sock`.length).toBeLessThan(104);
    try {
      await repo.exec('npm', ['run', 'dev'], { env: { PM2_HOME } });
      const pids = pidsIn(PM2_HOME);
      expect((await tree.json(['down'])).warnings).toMatchObject([{ kind: 'pm2-kept', subject: PM2_HOME }]);
      expect(pids.filter(isAlive)).toEqual(pids);
    } finally {
      await repo.exec('sh', ['-c', 'pm2 kill; rm -r "$PM2_HOME"'], { env: { PM2_HOME } });
    }
  });
});
