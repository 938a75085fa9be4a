import { utimesSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { engineContents, lacksEngine, repoWithEngine, sh } from '../support/compose.ts';
import { HOST_MOUNTS, postgresService } from '../support/database-images.ts';
import { findProgram, lacks } from '../support/programs.ts';
import { lacksPostgres, postgresBin } from '../support/servers/postgres.ts';

const lacksCli = () => lacks(findProgram('devcontainer'), 'the npm package @devcontainers/cli');
const idle = { image: 'busybox:local', command: 'sleep 600', stop_grace_period: '0s' };
const UP = 'devcontainer up --workspace-folder .';
const inside = (checkout, command, prefix = 'wt-env run --') =>
  sh(checkout, `${prefix} devcontainer exec --workspace-folder . /bin/sh -c '${command}'`);
const COMMIT = 'git -c user.name=a -c user.email=a@a.invalid commit --quiet --allow-empty -m inside';

const DOCKERFILE = 'FROM busybox:local\nRUN echo root:x:0:0::/tmp:/bin/sh >/etc/passwd\n';

/** The CLI asks its makers' site for a list, unless its cache holds a recent one. */
function repoForCli(...args) {
  const repo = repoWithEngine(...args);
  const cached = 'tmp/devcontainercli-root/control-manifest.json';
  repo.sandbox.write({ [cached]: { disallowedFeatures: [], featureAdvisories: [] } });
  const tomorrow = new Date(Date.now() + 24 * 3600 * 1000);
  utimesSync(repo.sandbox.file(cached), tomorrow, tomorrow);
  repo.sandbox.env.TMPDIR = repo.sandbox.file('tmp');
  return repo;
}

describe.skipIf(lacksEngine() || lacksCli() || lacksPostgres())('S10: a dev container', () => {
  test("has its own project, ports and data beside the root's stack, with git inside, and goes at rm", async () => {
    const app = {
      ...idle,
      image: undefined,
      build: '.',
      network_mode: 'service:db',
      volumes: [...HOST_MOUNTS, '..:/workspace'],
    };
    const db = { ...postgresService(5710), image: 'postgres:local', ports: ['127.0.0.1:5710:80'] };
    const repo = repoForCli(
      {
        'compose.yaml': { services: { db: idle } },
        '.devcontainer/compose.yaml': { services: { app, db }, volumes: { data: { name: 'boxed-data' } } },
        '.devcontainer/Dockerfile': DOCKERFILE,
        '.devcontainer/devcontainer.json':
          '// Comments are allowed.\n{ "dockerComposeFile": "compose.yaml", "service": "app", "workspaceFolder": "/workspace", "userEnvProbe": "none", }',
      },
      { '.env': 'DATABASE_URL=postgres://app:db-s3cret@localhost:5432/shop\n' },
      'boxed',
    );
    const sql = (text) => `${postgresBin}/psql "$DATABASE_URL" -Atc "${text}"`;
    await sh(repo, 'docker tag busybox:local postgres:local');
    onTestFinished(() =>
      sh(
        repo,
        'docker compose -p boxed_devcontainer down -v; docker rmi postgres:local boxed_devcontainer-app',
      ),
    );
    await sh(repo, UP);
    await inside(
      repo,
      `. ./.env; until ${sql('create table items as select 7 as n')}; do sleep 0.2; done`,
      '',
    );
    const before = await engineContents(repo);

    const tree = repo.addWorktree('login');
    const { worktree, shared } = await tree.json(['up']);
    expect(shared.filter(({ kind }) => kind !== 'outside-mount')).toEqual([]);
    const { composeProjectName } = JSON.parse(await sh(tree, `wt-env run -- ${UP}`));
    expect(composeProjectName).toBe(`${worktree.composeProject}--devcontainer`);
    expect(await inside(tree, sql('delete from items returning n'))).toContain('7');
    expect(await sh(tree, `. ./.env; ${sql('select count(*) from items')}`)).toBe('0');
    expect(await inside(repo, `. ./.env; ${sql('select n from items')}`, '')).toBe('7');

    const sibling = repo.addWorktree('sibling');
    expect(await inside(tree, `${COMMIT}; git worktree prune 2>/dev/null; git status --short --branch`)).toBe(
      '## login',
    );
    expect([tree.git('log', '-1', '--format=%s'), sibling.git('branch', '--show-current')]).toEqual([
      'inside',
      'sibling',
    ]);

    const DOWN = 'docker compose -f .devcontainer/compose.yaml down -v';
    expect((await tree.exec('sh', ['-c', DOWN])).stderr).toContain('wt-env run --');
    await sh(tree, `wt-env run -- ${DOWN}`);
    expect((await engineContents(repo)).filter((name) => /-login-.*_data/.test(name))).toEqual([]);
    await sh(tree, 'wt-env run -- docker compose -f .devcontainer/compose.yaml create');
    await repo.ok(['rm', 'login']);
    expect(await engineContents(repo)).toEqual(before);
  });

  test('without Compose has git inside too, and goes at down with its image', async () => {
    const mounts = HOST_MOUNTS.map((mount) => mount.split(':')[0]).map(
      (path) => `type=bind,src=${path},dst=${path},readonly`,
    );
    const config = { build: { dockerfile: 'Dockerfile' }, mounts, userEnvProbe: 'none' };
    const repo = repoForCli(
      { '.devcontainer/devcontainer.json': config, '.devcontainer/Dockerfile': DOCKERFILE },
      {},
      'single',
    );
    const before = await engineContents(repo);
    const tree = await repo.provision('login');
    await sh(tree, `wt-env run -- ${UP}`);
    expect(await inside(tree, 'git status --short --branch')).toBe('## login');
    await tree.ok(['down']);
    expect(await engineContents(repo)).toEqual(before);
  });
});
