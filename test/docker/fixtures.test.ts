import { join } from 'node:path';
import Docker from 'dockerode';
import { describe, expect, onTestFinished, test } from 'vitest';
import {
  expectReclaimed,
  FIXTURES,
  loadFixture,
  VERSIONS,
  writeFixture,
} from '../reliability/support/fixture.ts';
import { engineContents, lacksEngine, sh } from '../support/compose.ts';
import { Sandbox } from '../support/sandbox.ts';

const SLEEPER = { image: 'busybox:local', command: ['sleep', '600'], stop_grace_period: '0s' };

const PROJECT = {
  tracked: {
    'compose.yaml': {
      services: { db: { ...SLEEPER, ports: ['5700:5432'], volumes: ['data:/data'] }, mail: SLEEPER },
      volumes: { data: {} },
    },
    'worktree.env.yaml': { compose: { shared: ['mail'], start: true } },
  },
  local: { '.env': 'DATABASE_URL=postgres://app@localhost:5700/shop\n' },
  found: {},
};

/** The stage for a fixture of a running stack and a submodule. */
function engineStage() {
  const { DOCKER_HOST, DOCKER_CONFIG } = process.env;
  const sandbox = new Sandbox({ DOCKER_HOST, DOCKER_CONFIG });
  const docker = new Docker({ socketPath: DOCKER_HOST.replace('unix://', '') });
  return {
    project: PROJECT,
    sandbox,
    places: [[DOCKER_HOST, '{{ENGINE}}']],
    contents: { engine: () => engineContents(sandbox) },
    async prepare(repo) {
      repo.git('submodule', 'add', '--quiet', sandbox.repository({}, {}, 'theme').path, 'theme');
      await sh(repo.commit(), 'docker compose up -d mail');
      onTestFinished(() => sh(repo, 'docker compose down -v'));
    },
    async capture(tree) {
      const isOurs = ({ Labels }) => Object.values(Labels ?? {}).includes(tree.values().COMPOSE_PROJECT_NAME);
      const containers = (await docker.listContainers()).filter(isOurs);
      const named = (list) => list.filter(isOurs).map(({ Name, Labels }) => ({ Name, Labels }));
      return {
        networks: named(await docker.listNetworks()),
        volumes: named((await docker.listVolumes()).Volumes),
        containers: containers.map(({ Names, Labels }) => ({ name: Names[0], Labels })),
      };
    },
    async restore({ networks, volumes, containers }) {
      for (const volume of volumes) await docker.createVolume(volume);
      for (const network of networks) await docker.createNetwork(network);
      const link = networks.find(({ Name }) => Name.endsWith('wt-env-shared'));
      await docker.getNetwork(link.Name).connect({ Container: 'shop-mail-1' });
      const HostConfig = { NetworkMode: link.Name, Binds: [`${volumes[0].Name}:/data`] };
      for (const container of containers)
        await (
          await docker.createContainer({
            ...container,
            Image: SLEEPER.image,
            Cmd: SLEEPER.command,
            HostConfig,
          })
        ).start();
    },
  };
}

async function expectTornDown({ repo, tree, look, before }) {
  const { containers } = await repo.json(['ls']);
  expect(containers).toEqual({ [tree.values().COMPOSE_PROJECT_NAME]: { running: 1, total: 1 } });
  expect((await tree.json(['down'])).warnings).toEqual([]);
  expect(await look()).toEqual(before);
}

describe.skipIf(lacksEngine())('the stack that is left by', () => {
  describe.each(VERSIONS)('version %s', (version) => {
    const load = () => loadFixture(join(FIXTURES, version, 'engine'), engineStage());
    test('is read, and taken down', async () => expectTornDown(await load()));
    test('is reclaimed once its worktree is gone', async () => expectReclaimed(await load()));
  });

  test('this version makes a fixture, with no path of this machine in it', async () =>
    expectTornDown(await loadFixture(await writeFixture('engine', engineStage()), engineStage())));
});
