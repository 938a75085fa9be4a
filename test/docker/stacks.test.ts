import { renameSync } from 'node:fs';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { engineContents, lacksEngine, repoWithEngine, sh } from '../support/compose.ts';
import { asOrdinaryUser } from '../support/ordinary-user.ts';
import { claimsOf, journalsOf } from '../support/snapshot.ts';

const serving = { command: 'httpd -f -p 80 -h /data', stop_grace_period: '0s' };
const PINNED = {
  name: 'pinned',
  services: {
    web: {
      ...serving,
      build: '.',
      image: 'shop/web',
      container_name: 'shop-web',
      ports: ['8080:80'],
      volumes: ['data:/data', '/scratch'],
      networks: { back: { ipv4_address: '10.5.0.5' } },
    },
    client: {
      image: 'busybox:local',
      command: 'sleep 600',
      stop_grace_period: '0s',
      profiles: ['tools'],
      networks: ['back'],
    },
  },
  volumes: { data: { name: 'shop-data' } },
  networks: { back: { name: 'shop-net', ipam: { config: [{ subnet: '10.5.0.0/16' }] } } },
};
const SIMPLE = {
  services: { web: { ...serving, image: 'busybox:local', ports: ['8090:80'], volumes: ['./site:/data'] } },
};

const get = (port) => vi.waitFor(async () => (await fetch(`http://127.0.0.1:${port}/`)).text(), 20_000);
const portOf = async (tree) => (await tree.json(['status'])).worktree.ports['web:80'];

describe.skipIf(lacksEngine())('stacks', () => {
  test('one with fixed names and ports runs in the main checkout and three worktrees, each with its own data', async () => {
    const repo = repoWithEngine({
      'compose.yaml': PINNED,
      Dockerfile: 'FROM busybox:local\nLABEL app=shop\n',
    });
    await sh(repo, 'docker compose build');
    const before = await engineContents(repo);
    const trees = [await repo.provision('one'), await repo.provision('two'), await repo.provision('three')];
    const names = ['main', 'one', 'two', 'three'];
    for (const [index, checkout] of [repo, ...trees].entries()) {
      await sh(
        checkout,
        `docker compose --profile tools up -d --pull never && docker compose exec web sh -c 'printf ${names[index]} >/data/index.html'`,
      );
      expect(await sh(checkout, 'docker compose exec client wget -qO- shop-web')).toBe(names[index]);
    }
    const ports = [8080, ...(await Promise.all(trees.map(portOf)))];
    expect(await Promise.all(ports.map(get))).toEqual(names);
    expect((await trees[0].json(['status'])).containers).toMatchObject([
      { state: 'running' },
      { state: 'running' },
    ]);

    // With its containers gone, nothing but its name protects the main checkout's volume.
    await sh(repo, 'docker compose --profile tools rm --stop --force --volumes');
    await trees[0].ok(['down']);
    await sh(trees[1], 'docker compose --profile tools down -v');
    await sh(repo, 'docker compose up -d');
    expect([await get(8080), await get(ports[3])]).toEqual(['main', 'three']);

    await trees[1].ok(['down']);
    repo.git('worktree', 'remove', '--force', trees[2].path);
    await repo.ok(['up']);
    await repo.sandbox.settle();
    await sh(repo, 'docker compose down -v');
    expect([await engineContents(repo), claimsOf(repo.sandbox)]).toEqual([before, {}]);
  });

  test("thirty-two worktrees' stacks are up at once, clear of other networks", async () => {
    const repo = repoWithEngine(
      { 'compose.yaml': SIMPLE, 'site/index.html': 'hi', 'worktree.env.yaml': 'compose: { start: true }' },
      {},
      'many',
    );
    await sh(repo, 'docker network create --subnet 10.208.0.0/24 stranger');
    onTestFinished(() => sh(repo, 'docker network rm stranger'));
    const before = await engineContents(repo);
    const trees = Array.from({ length: 32 }, (_, index) => repo.addWorktree(`t${index}`));
    const inFours = async (work) => {
      const results = [];
      for (let index = 0; index < trees.length; index += 4)
        results.push(...(await Promise.all(trees.slice(index, index + 4).map(work))));
      return results;
    };
    const reports = await inFours((tree) => tree.json(['up']));
    expect(await Promise.all(reports.map(({ worktree }) => get(worktree.ports['web:80'])))).toEqual(
      trees.map(() => 'hi'),
    );
    await inFours((tree) => tree.ok(['down']));
    expect(await engineContents(repo)).toEqual(before);
  }, 600_000);

  test("the services of the project's own override, include, extends and profiles are all torn down", async () => {
    const service = { ...serving, image: 'busybox:local', volumes: ['/data'] };
    const web = { extends: { file: 'base.yaml', service: 'base' } };
    const repo = repoWithEngine(
      {
        'compose.yaml': {
          include: ['mail.yaml'],
          services: { web, debug: { ...service, profiles: ['tools'] } },
        },
        'base.yaml': { services: { base: service } },
        'mail.yaml': { services: { mail: service } },
        'compose.override.yaml': { services: { extra: service } },
      },
      {},
      'parts',
    );
    const tree = await repo.provision('login');
    await sh(tree, 'docker compose --profile tools up -d');
    expect(await sh(tree, 'docker compose ps --services | sort | xargs')).toBe('debug extra mail web');
    await tree.ok(['down']);
    expect((await engineContents(repo)).filter((name) => name.startsWith('parts'))).toEqual([]);
  });

  test('a network that is left without containers is removed', async () => {
    const repo = repoWithEngine({ 'compose.yaml': SIMPLE, 'site/index.html': 'hi' }, {}, 'bare');
    const left = async () => (await engineContents(repo)).filter((name) => name.startsWith('bare'));
    const tree = await repo.provision('login');
    await sh(tree, 'docker compose up -d && docker compose rm --stop --force');
    expect(await left()).toEqual([expect.stringMatching(/_default$/)]);
    await tree.ok(['down']);
    expect(await left()).toEqual([]);
  });

  test("a shared service is not started again, and the worktree's containers and app reach the main checkout's", async () => {
    const mail = {
      ...serving,
      image: 'busybox:local',
      container_name: 'mailpit',
      ports: ['8025:80'],
      volumes: ['./site:/data'],
    };
    const web = { ...SIMPLE.services.web, depends_on: ['mail'] };
    const repo = repoWithEngine(
      {
        'compose.yaml': { services: { web, mail } },
        'site/index.html': 'branch',
        'worktree.env.yaml': 'compose: { shared: [mail] }',
      },
      { '.env': 'MAIL_URL=http://localhost:8025\n', 'site/index.html': 'main' },
      'sharing',
    );
    const tree = repo.addWorktree('login');
    expect((await tree.json(['up'])).warnings).toMatchObject([
      { kind: 'shared-service-down', subject: 'mail' },
    ]);
    await sh(repo, 'docker compose up -d');
    onTestFinished(() => sh(repo, 'docker compose down'));
    await tree.ok(['compose', 'up', '-d']);
    expect(await sh(tree, 'docker compose ps --services')).toBe('web');
    expect(
      await sh(tree, 'docker compose exec web sh -c "wget -qO- mail; wget -qO- mailpit; wget -qO- web"'),
    ).toBe('mainmainbranch');
    expect(await sh(repo, 'docker compose exec mail wget -qO- web')).toBe('main');
    expect([tree.values().MAIL_URL, await get(8025)]).toEqual(['http://localhost:8025', 'main']);
    await sh(repo, 'docker compose stop mail');
    await tree.ok(['down']);
    await sh(repo, 'docker compose start mail');
    expect([await get(8025), (await engineContents(repo)).filter((name) => name.includes('login'))]).toEqual([
      'main',
      [],
    ]);
  });

  test('teardown finds the engine of the context that up saw, waits while it is stopped, and completes later', async () => {
    const repo = repoWithEngine(
      { 'compose.yaml': SIMPLE, 'site/index.html': 'hi', 'worktree.env.yaml': 'compose: { start: true }' },
      {},
      'context',
    );
    const { sandbox } = repo;
    const socket = sandbox.file('engine.sock');
    await sh(
      repo,
      `ln -s "\${DOCKER_HOST#unix://}" ${socket} && cp -r "$DOCKER_CONFIG" ${sandbox.file('client')}`,
    );
    const env = { DOCKER_CONFIG: sandbox.file('client'), DOCKER_HOST: undefined, DOCKER_CONTEXT: 'linked' };
    await repo.exec('docker', ['context', 'create', 'linked', '--docker', `host=unix://${socket}`], {
      env: { DOCKER_CONFIG: env.DOCKER_CONFIG },
    });
    const before = await engineContents(repo);
    const tree = repo.addWorktree('login');
    await tree.ok(['up'], { env });
    renameSync(socket, `${socket}.off`);
    expect(await tree.wt(['down'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`${socket} does not answer`),
    });
    expect(journalsOf(sandbox)).toHaveLength(1);
    renameSync(`${socket}.off`, socket);
    await tree.ok(['down']);
    expect([await engineContents(repo), journalsOf(sandbox)]).toEqual([before, []]);
  });

  test('files in a bind mount that the user cannot delete are named, and rm can be tried again', async () => {
    const repo = repoWithEngine(
      { '.gitignore': '.env*\nsite/made\n', 'compose.yaml': SIMPLE, 'site/index.html': 'hi' },
      {},
      'binds',
    );
    const user = asOrdinaryUser(repo.sandbox);
    const tree = await repo.provision('login');
    await sh(repo, `chmod o+x ${process.env.WT_ENV_TEST_ENGINE} && chmod o+rw "\${DOCKER_HOST#unix://}"`);
    user.takeOver();
    await sh(tree, 'docker compose run --rm web mkdir -p /data/made/deep');
    const refused = await user.wt(repo, ['rm', 'login']);
    expect(refused).toMatchObject({
      status: 1,
      stderr: expect.stringContaining(`sudo rm -r ${tree.file('site/made')}`),
    });
    expect(journalsOf(repo.sandbox)).toHaveLength(1);
    await sh(tree, 'rm -r site/made');
    expect((await user.wt(repo, ['rm', 'login'])).status).toBe(0);
  });
});
