import { describe, expect, test } from 'vitest';
import { lacksCompose, modelOf, publishedOf } from '../support/compose.ts';
import { tempRepo } from '../support/sandbox.ts';

const WEB = 'name: pinned\nservices:\n  web: { image: x, ports: [8080:80] }\n';
const DOTENV_APP = { scripts: { dev: 'node server.js' }, dependencies: { dotenv: '*' } };

async function provisioned(tracked, local = {}) {
  const tree = tempRepo(tracked, local).addWorktree('login');
  const report = await tree.json(['up']);
  expect((await tree.json(['up'])).changes).toEqual([]);
  return {
    tree,
    report,
    project: report.worktree.composeProject,
    shared: Object.fromEntries(report.shared.map(({ subject, kind }) => [subject, kind])),
  };
}

describe.skipIf(lacksCompose())('finding stacks', () => {
  test("a file that only -f reaches does not keep the main checkout's project name", async () => {
    const { tree, project, report } = await provisioned(
      { 'docker-compose.dev.yml': WEB },
      { '.env': 'COMPOSE_PROJECT_NAME=devshop\n' },
    );
    expect((await modelOf(tree, 'docker-compose -f docker-compose.dev.yml')).name).toBe(project);
    expect(publishedOf((await modelOf(tree, 'wt-env compose')).services.web)).not.toEqual([8080]);
    expect(report.warnings).toEqual([{ kind: 'compose-needs-run', subject: 'docker-compose.dev.yml' }]);
  });

  test('nor does a project in which no Compose file is found', async () => {
    const { tree } = await provisioned({}, { '.env': 'COMPOSE_PROJECT_NAME=devshop\n' });
    expect(tree.values().COMPOSE_PROJECT_NAME).toMatch(/^shop-login-/);
  });

  test("another directory's stack is a project of its own, with its own ports and volumes", async () => {
    const pinning =
      'services:\n  db: { image: x, volumes: [data:/data] }\nvolumes:\n  data:\n    name: shop-data\n';
    const tracked = {
      'db/compose.yaml': WEB,
      'packages/api/compose.yaml': WEB,
      'packages/old/compose.yaml': pinning,
    };
    const { tree, project, shared } = await provisioned(tracked, {
      'packages/api/.env': 'COMPOSE_PROJECT_NAME=api\n',
    });
    expect((await modelOf(tree.at('packages/api'))).name).toBe(`${project}-packages-api`);
    expect(publishedOf((await modelOf(tree.at('packages/api'))).services.web)).not.toContain(8080);
    expect((await modelOf(tree.at('packages/old'))).volumes.data.name).toBe(`${project}-packages-old_data`);
    expect(shared).toEqual({});
  });

  test('an ignored Compose file that the patterns copy is isolated by the first up', async () => {
    const { tree, project } = await provisioned(
      { '.gitignore': 'compose.yaml\n', '.worktreeinclude': 'compose.yaml\n' },
      { 'compose.yaml': WEB },
    );
    expect(await modelOf(tree)).toMatchObject({
      name: project,
      services: { web: { ports: [{ published: expect.stringMatching(/^\d{5}$/) }] } },
    });
  });

  test("with no patterns, a stack's ignored override, env files and secrets come along, but nothing for production", async () => {
    const compose =
      'services:\n  web: { image: x, env_file: [.env.db], secrets: [key] }\nsecrets:\n  key: { file: ./secrets/key.txt }\n';
    const local = {
      '.env.db': 'A=1\n',
      'secrets/key.txt': 'k',
      'secrets/other.txt': 'o',
      'docker-compose.override.yml': 'services:\n  web: { ports: [8080:80] }\n',
    };
    const { tree } = await provisioned(
      { '.gitignore': '.env*\nsecrets/\n*.override.yml\n', 'docker-compose.yml': compose },
      local,
    );
    expect(Object.keys(local).filter((path) => !tree.has(path))).toEqual(['secrets/other.txt']);
    expect(publishedOf((await modelOf(tree)).services.web)[0]).toBeGreaterThan(10080);
    const deployed = await provisioned(
      { 'compose.yaml': 'services:\n  web: { image: x, env_file: .env.production }\n' },
      { '.env.production': 'A=1\n' },
    );
    expect(deployed.tree.has('.env.production')).toBe(false);
  });

  test("a script's --env-file supplies the variables, and names the project", async () => {
    const tracked = {
      'compose.yaml': `${WEB}    \nx-needs: "\${DB_PASSWORD:?}"\n`,
      Makefile: 'up:\n\tdocker compose --env-file .env.local up\n',
    };
    const { tree, project } = await provisioned(tracked, { '.env.local': 'DB_PASSWORD=p\n' });
    expect((await modelOf(tree, 'docker-compose --env-file .env.local -f compose.yaml')).name).toBe(project);
    expect((await modelOf(tree, 'wt-env compose')).name).toBe(project);
  });

  test("--env-file hides .env, so each file that a script passes names the worktree's project or stops the call", async () => {
    const [ignored, tracked, named] = [
      'docker-compose -f tools/compose.yaml --env-file .env.tools',
      'docker-compose -f tools/compose.yaml --env-file docker.env',
      'docker-compose --env-file .env.local -p pinned',
    ];
    const { tree, project } = await provisioned(
      {
        'compose.yaml': WEB,
        'tools/compose.yaml': 'services:\n  mail: { image: x }\n',
        'docker.env': 'A=1\n',
        Makefile: `reset:\n\t${ignored} down -v\n\t${tracked} down -v\nshow:\n\t${named} config\n`,
      },
      { '.env.local': 'A=1\n', '.env.tools': 'A=1\n' },
    );
    for (const call of [ignored, tracked])
      expect.soft((await modelOf(tree, call)).name).toBe(`${project}-tools`);
    expect((await tree.exec('make', ['show'])).stderr).toContain('could harm the stack of the main checkout');
    expect((await tree.ok(['run', '--', 'make', 'show'])).stdout).toContain(`name: ${project}\n`);
  });
});

describe.skipIf(lacksCompose())("a container's own ports", () => {
  test.each([
    ['through env_file, when we add PORT', 'env_file: .env', 'A=1\n'],
    ['through a mounted .env', 'volumes: [".:/app"]', 'PORT=3000\n'],
  ])('stay where the mapping leads: %s', async (_name, line, env) => {
    const { tree } = await provisioned(
      {
        'package.json': DOTENV_APP,
        'server.js': 'app.listen(process.env.PORT ?? 3000);\n',
        'compose.yaml': `services:\n  web:\n    image: x\n    ports: [3000:3000]\n    ${line}\n`,
      },
      { '.env': env },
    );
    const { web } = (await modelOf(tree)).services;
    expect([web.environment.PORT, web.ports[0].target, web.ports[0].published]).toEqual([
      '3000',
      3000,
      tree.values().PORT,
    ]);
  });

  test("and a service's port stays for a dev container that dials it by a mounted env file", async () => {
    const services = {
      app: { image: 'x', volumes: ['..:/workspace'], environment: { DB_HOST: 'db' } },
      db: { image: 'x', ports: ['5799:5799'] },
    };
    const { tree } = await provisioned(
      { '.devcontainer/compose.yaml': { services } },
      { '.env': 'DB_PORT=5799\n' },
    );
    const { app, db } = (await modelOf(tree, 'wt-env compose')).services;
    expect([app.environment.DB_PORT, db.ports[0].published]).toEqual(['5799', tree.values().DB_PORT]);
    expect(publishedOf(db)).not.toContain(5799);
  });

  test("Vite's moves on both sides, because Vite tells it to the browser", async () => {
    const compose =
      'services:\n  app: { image: x, volumes: [".:/var/www"], ports: ["${VITE_PORT:-5173}:${VITE_PORT:-5173}"] }\n';
    const { tree } = await provisioned({ 'compose.yaml': compose }, { '.env': 'A=1\n' });
    const [{ target, published }] = (await modelOf(tree)).services.app.ports;
    expect([String(target), published]).toEqual([tree.values().VITE_PORT, tree.values().VITE_PORT]);
    expect(target).not.toBe(5173);
  });

  test('a listener stays, what it advertises follows, and replicas get ports from the engine', async () => {
    const environment =
      '{ KAFKA_LISTENERS: "A://localhost:29092", KAFKA_ADVERTISED_LISTENERS: "A://localhost:29092" }';
    const compose = `services:\n  kafka: { image: x, ports: [29092:29092], environment: ${environment} }\n  web: { image: x, deploy: { replicas: 2 }, ports: [8200-8201:80] }\n`;
    const { kafka, web } = (await modelOf((await provisioned({ 'compose.yaml': compose })).tree)).services;
    expect(kafka.environment).toEqual({
      KAFKA_LISTENERS: 'A://localhost:29092',
      KAFKA_ADVERTISED_LISTENERS: `A://localhost:${publishedOf(kafka)}`,
    });
    expect(web.ports[0].published).toBeUndefined();
  });

  test('a pinned command holds no value of .env, whatever its variable is called', async () => {
    const compose =
      'services:\n  cache:\n    image: x\n    command: redis-server --port ${CACHE_PORT} --auth ${REDIS_AUTH}\n    ports: ["${CACHE_PORT}:${CACHE_PORT}"]\n';
    const { tree } = await provisioned(
      { 'compose.yaml': compose },
      { '.env': 'CACHE_PORT=6399\nREDIS_AUTH=hunter22\n' },
    );
    expect(tree.read('compose.override.yaml')).not.toContain('hunter22');
    expect((await modelOf(tree)).services.cache.command).toEqual([
      'redis-server',
      '--port',
      '6399',
      '--auth',
      'hunter22',
    ]);
  });
});
