import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { engineContents, lacksEngine, repoWithEngine, sh } from '../support/compose.ts';
import { redisService } from '../support/database-images.ts';
import { lacksRedis, sendTo } from '../support/servers/redis.ts';

/** An image with the machine's own program and its libraries, and an entry point that must not be used. */
const MAKE_IMAGE = `cd "$(mktemp -d "$HOME/image.XXXXXX")"; mkdir -p bin opt; cp -L "$(command -v busybox)" bin/sh
  cp -L /usr/bin/redis-server opt/
  cp -L --parents $(ldd /usr/bin/redis-server | grep -o '/[^ ]*') .
  tar c . | docker import --change 'ENTRYPOINT ["false"]' - cache:local`;

describe.skipIf(lacksEngine() || lacksRedis())('a Redis in a container', () => {
  async function setUp(name, port, options) {
    const url = `redis://:s3cret@127.0.0.1:${port}/2`;
    const repo = repoWithEngine({}, { '.env': `REDIS_URL=${url}\n` }, name);
    if (options.includes('cache:local')) await sh(repo, MAKE_IMAGE);
    await sh(repo, `docker run -d --name ${name} -p 127.0.0.1:${port}:6379 ${options} --requirepass s3cret`);
    onTestFinished(() => sh(repo, `docker rm -f ${name}; docker rmi cache:local || true`));
    await vi.waitFor(() => sendTo(url, 'SET', 'cart', 'main'), { timeout: 60_000 });
    return { repo, url };
  }

  test("gives its image to the worktree's, which outlives a stop and a removal, and goes with down", async () => {
    const { repo, url } = await setUp('plain-cache', 6701, '--entrypoint /opt/redis-server cache:local');
    const ours = async () => (await engineContents(repo)).filter((name) => name.startsWith('wt-env-redis'));
    const tree = await repo.provision('auth');
    const { REDIS_URL } = tree.values();
    const [name] = await ours();
    const [{ Args, NetworkSettings }] = JSON.parse(await sh(repo, `docker container inspect ${name}`));
    expect(String(Args)).not.toContain('s3cret');
    expect(Object.values(NetworkSettings.Ports).flat()).toEqual([
      { HostIp: '127.0.0.1', HostPort: new URL(REDIS_URL).port },
    ]);
    expect(await sendTo(REDIS_URL, 'SET', 'cart', 'mine', 'NX')).toBe('OK');
    expect((await tree.json(['up'])).changes).toEqual([]);
    for (const command of ['stop', 'rm -f']) {
      await sh(tree, `docker ${command} ${name} && wt-env run -- true`);
      expect(await sendTo(REDIS_URL, 'GET', 'cart')).toBe('mine');
    }
    expect((await tree.json(['down'])).warnings).toEqual([]);
    expect([await ours(), await sendTo(url, 'GET', 'cart')]).toEqual([[], 'main']);
  });

  test("whose image lacks the program is replaced by the machine's own", async () => {
    const mounts = redisService(0)
      .volumes.map((mount) => `-v ${mount}`)
      .join(' ');
    const { repo } = await setUp('mounted-cache', 6702, `${mounts} busybox:local /usr/bin/redis-server`);
    const before = await engineContents(repo);
    const tree = await repo.provision('auth');
    expect(await sendTo(tree.values().REDIS_URL, 'DBSIZE')).toBe(0);
    expect(
      (await engineContents(repo)).filter(
        (name) => name.startsWith('wt-env-redis') && !before.includes(name),
      ),
    ).toEqual([]);
  });

  test('that is a shared service is divided by numbers, and no queued job is copied', async () => {
    const url = 'redis://127.0.0.1:6703/0';
    const repo = repoWithEngine(
      {
        'compose.yaml': { services: { cache: redisService(6703) } },
        'worktree.env.yaml': { compose: { shared: ['cache'] } },
      },
      { '.env': `REDIS_URL=${url}\n` },
      'shared-cache',
    );
    await sh(repo, 'docker compose up -d --wait');
    onTestFinished(() => sh(repo, 'docker compose down -v'));
    await sendTo(url, 'RPUSH', 'queue', 'job');
    const tree = await repo.provision('auth');
    const own = url.replace(/0$/, '15');
    expect([tree.values().REDIS_URL, await sendTo(own, 'RPUSH', 'queue', 'mine')]).toEqual([own, 1]);
    await tree.ok(['down']);
    expect([await sendTo(own, 'DBSIZE'), await sendTo(url, 'DBSIZE')]).toEqual([0, 1]);
  });
});
