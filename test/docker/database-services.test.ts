import { symlinkSync } from 'node:fs';
import { dirname } from 'node:path';
import { MongoClient } from 'mongodb';
import mysql from 'mysql2/promise';
import pg from 'pg';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { engineContents, lacksEngine, repoWithEngine, sh } from '../support/compose.ts';
import {
  clientService,
  mariadbService,
  mongodbService,
  postgresService,
} from '../support/database-images.ts';
import { findProgram, lacks } from '../support/programs.ts';
import { lacksPostgres, startPostgres } from '../support/servers/postgres.ts';

async function query(checkout, sql) {
  const url = checkout.values().DATABASE_URL;
  const client = url.startsWith('mysql')
    ? await mysql.createConnection({ uri: url, multipleStatements: true })
    : new pg.Client(url);
  await client.connect();
  const result = await client.query(sql).finally(() => client.end());
  return result.rows ?? result[0];
}

const namesIn = async (checkout) =>
  (await query(checkout, 'select name from items order by name')).map(({ name }) => name);

async function mainStack(name, services, url, tracked = {}) {
  const repo = repoWithEngine(
    { 'compose.yaml': { services, volumes: { data: {}, uploads: {} } }, ...tracked },
    { '.env': `DATABASE_URL=${url}\n` },
    name,
  );
  await sh(repo, 'docker compose up -d --wait');
  onTestFinished(() => sh(repo, 'docker compose down -v'));
  await query(repo, "create table items (name text); insert into items values ('main')");
  return repo;
}

const leftBy = async (repo, name) =>
  (await engineContents(repo)).filter((entry) => entry.includes(`-${name}-`));

describe.skipIf(lacksEngine() || lacksPostgres())('a PostgreSQL service', () => {
  test("isolated, is filled once with the main checkout's data, whether that runs, is stopped or is down", async () => {
    const app = { ...clientService(), volumes: ['uploads:/uploads'] };
    const repo = await mainStack(
      'isolated',
      { db: postgresService(5501), app },
      'postgres://app:db-s3cret@localhost:5501/shop',
    );
    const connection = new pg.Client(repo.values().DATABASE_URL);
    await connection.connect();
    const live = repo.addWorktree('live');
    const report = await live.json(['up']);
    await connection.query('select 1').finally(() => connection.end());
    expect(report).toMatchObject({
      worktree: { state: 'ready', databases: { DATABASE_URL: 'shop' } },
      warnings: [{ kind: 'starts-empty', subject: 'volume uploads' }],
    });
    await sh(repo, 'docker compose stop');
    const stopped = await repo.provision('stopped');
    await sh(repo, 'docker compose down');
    const down = await repo.provision('down');
    await sh(repo, 'docker compose up -d --wait');

    const trees = { live, stopped, down };
    for (const [name, tree] of Object.entries(trees))
      await query(tree, `insert into items values ('${name}')`);
    await live.ok(['up']);
    expect(await Promise.all([repo, live, stopped, down].map(namesIn))).toEqual([
      ['main'],
      ['live', 'main'],
      ['main', 'stopped'],
      ['down', 'main'],
    ]);
    await down.ok(['db', 'reset', '--from', 'live']);
    expect(await namesIn(down)).toEqual(['live', 'main']);
    await live.ok(['db', 'reset']);
    await sh(stopped, 'docker compose down -v');
    await down.ok(['down']);
    expect(await Promise.all([repo, live].map(namesIn))).toEqual([['main'], ['main']]);
    for (const [name, tree] of Object.entries(trees)) {
      await tree.ok(['down']);
      expect(await leftBy(repo, name)).toEqual([]);
    }
  }, 400_000);

  test('a volume that starts empty is filled by the command in the summary, and goes at down', async () => {
    const app = { ...clientService(), volumes: ['uploads:/uploads'] };
    const repo = await mainStack(
      'media',
      { db: postgresService(5507), app },
      'postgres://app:db-s3cret@localhost:5507/shop',
    );
    await sh(repo, 'docker compose exec app touch /uploads/a.png');
    const tree = repo.addWorktree('copied');
    const [, command] = (await tree.ok(['up'])).stderr.match(/volume uploads starts empty.*\n +run: (.*)/);
    await sh(tree, command.replace(' busybox ', ' busybox:local '));
    expect(await sh(tree, 'docker compose run --rm app ls /uploads')).toBe('a.png');
    await tree.ok(['down']);
    expect(await leftBy(repo, 'copied')).toEqual([]);
  });

  test("with one POSTGRES_PORT for both, the host's app and the containers connect", async () => {
    const db = { ...postgresService(), ports: ['127.0.0.1:${POSTGRES_PORT}:${POSTGRES_PORT}'] };
    db.environment.PGPORT = '${POSTGRES_PORT}';
    const worker = clientService({ URL: 'postgres://app:db-s3cret@db:${POSTGRES_PORT}/shop' });
    const url = 'postgres://app:db-s3cret@localhost:5508/shop';
    const repo = await mainStack('oneport', { db, worker }, `${url}\nPOSTGRES_PORT=5508`);
    const tree = await repo.provision('both');
    await sh(tree, 'docker compose up -d --wait');
    await sh(
      tree,
      `docker compose exec worker sh -c "psql \\$URL -c \\"insert into items values ('container')\\""`,
    );
    expect(tree.values().POSTGRES_PORT).toBe(new URL(tree.values().DATABASE_URL).port);
    expect([await namesIn(repo), await namesIn(tree)]).toEqual([['main'], ['container', 'main']]);
    await tree.ok(['down']);
  });

  test('data that the worktree made before the first fill is kept, also through a reset that fails', async () => {
    const repo = await mainStack(
      'early',
      { db: postgresService(5502) },
      'postgres://app:db-s3cret@localhost:5502/shop',
    );
    const tree = repo.addWorktree('own');
    await tree.ok(['compose', 'up', '-d', '--wait']);
    await query(tree, "create table items (name text); insert into items values ('mine')");
    await tree.ok(['up']);
    expect(await namesIn(tree)).toEqual(['mine']);

    // With its password changed, the main checkout's database cannot be dumped.
    await query(repo, "alter role app password 'other'");
    expect(await tree.wt(['db', 'reset'])).toMatchObject({
      status: 1,
      stderr: expect.stringContaining('Could not dump'),
    });
    await sh(tree, 'docker compose up -d --wait');
    expect(await namesIn(tree)).toEqual(['mine']);
    await tree.ok(['down']);
  });

  test('that keeps its data in a directory of the checkout is filled there, and down removes that', async () => {
    const db = postgresService(5506);
    db.volumes.splice(-1, 1, './pgdata:/var/lib/postgresql/data');
    const repo = await mainStack('bound', { db }, 'postgres://app:db-s3cret@localhost:5506/shop', {
      '.gitignore': '.env*\npgdata\n',
    });
    await sh(repo, 'docker compose down');
    const tree = await repo.provision('bind');
    expect(await namesIn(tree)).toEqual(['main']);
    await tree.ok(['down']);
    expect([tree.has('pgdata'), repo.has('pgdata/PG_VERSION')]).toEqual([false, true]);
  });

  test("that nobody runs does not hide the developer's own server on its port", async () => {
    const server = await startPostgres();
    onTestFinished(() => server.stop());
    await server.createDatabase(
      'shop',
      "create table items (name text); insert into items values ('native')",
    );
    const compose = { services: { db: { image: 'postgres:16', ports: [`${server.port}:5432`] } } };
    const tree = await repoWithEngine(
      { 'compose.yaml': compose },
      { '.env': `DATABASE_URL=${server.url('shop')}\n` },
      'native',
    ).provision('own');
    expect([(await tree.json(['up'])).changes, await namesIn(tree), await server.databases()]).toEqual([
      [],
      ['native'],
      ['shop', expect.stringMatching(/^shop_own_/)],
    ]);
    await tree.ok(['down']);
  });

  test.each([
    ['S15: from `docker run`', 5731],
    ["from another repository's stack", 5732],
  ])('that nobody runs does not hide a server on its port: %s', async (kind, port) => {
    const db = postgresService(port);
    const url = `postgres://app:db-s3cret@localhost:${port}/shop`;
    const files = {
      'compose.yaml': { services: { db: { ...db, image: 'postgres:16' } }, volumes: { data: {} } },
    };
    const repo = repoWithEngine(files, { '.env': `DATABASE_URL=${url}\n` }, `unused${port}`);
    if (kind.startsWith('S15')) {
      const options = [
        ...[...db.volumes.slice(0, -1), db.environment.PGDATA].flatMap((volume) => ['-v', volume]),
        ...Object.entries(db.environment).flatMap((entry) => ['-e', entry.join('=')]),
      ];
      const command = db.command.map((word) => word.replaceAll('$$', '$'));
      const docker = (...args) => repo.exec('docker', args);
      await docker('create', '--name', 'plain', '-p', db.ports[0], ...options, db.image, ...command);
      onTestFinished(async () => void (await docker('rm', '--force', '--volumes', 'plain')));
      // While it is stopped, its database is not taken for the service's.
      expect((await repo.addWorktree('early').wt(['up'])).stderr).toMatch(new RegExp(`error.*${port}`, 's'));
      await docker('start', 'plain');
      await vi.waitFor(() => query(repo, 'select 1'), { timeout: 90_000, interval: 200 });
      await query(repo, "create table items (name text); insert into items values ('main')");
    } else await mainStack('common', { db }, url);
    const tree = await repo.provision('real');
    expect(tree.values().DATABASE_URL).toMatch(new RegExp(`^${url}_real_`));
    expect([await namesIn(tree), await leftBy(repo, 'real')]).toEqual([['main'], []]);
    await tree.ok(['down']);
  });

  test('of a second stack is filled, though the first has old data on the same port', async () => {
    const stack = { services: { db: postgresService(5733) }, volumes: { data: {} } };
    const repo = await mainStack('turns', stack.services, 'postgres://app:db-s3cret@localhost:5733/shop', {
      'next/compose.yaml': stack,
    });
    await sh(repo, 'docker compose stop && cd next && docker compose up -d --wait');
    onTestFinished(() => sh(repo.at('next'), 'docker compose down -v'));
    await query(repo, "create table items as select 'second' as name");
    const tree = await repo.provision('both');
    expect([await namesIn(tree), (await tree.json(['up'])).changes]).toEqual([['second'], []]);
    await tree.ok(['down']);
    expect(await leftBy(repo, 'both')).toEqual([]);
  });

  test("on one address of a port does not hide the developer's own server on the address that the app dials", async () => {
    const server = await startPostgres();
    onTestFinished(() => server.stop());
    await server.createDatabase(
      'shop',
      "create table items (name text); insert into items values ('native')",
    );
    const db = { ...postgresService(server.port), ports: [`127.0.0.2:${server.port}:5432`] };
    const repo = await mainStack('beside', { db }, `postgres://app:db-s3cret@127.0.0.2:${server.port}/shop`);
    const stacked = await repo.provision('stacked');
    repo.write({ '.env': `DATABASE_URL=${server.url('shop')}\n` });
    const native = repo.addWorktree('native');
    // The verdict outlasts a run that clones nothing.
    await native.ok(['compose', 'override']);
    await native.ok(['up']);
    repo.write({ '.env': `DATABASE_URL=postgres://app:db-s3cret@127.0.0.2:${server.port}/shop\n` });
    expect([await namesIn(stacked), await namesIn(native)]).toEqual([['main'], ['native']]);
    expect((await stacked.json(['status'])).containers).toHaveLength(1);
    for (const tree of [stacked, native]) await tree.ok(['down']);
  });

  test('is filled once for two profiles, and a reset leaves its other volumes and config alone', async () => {
    const db = postgresService(5507);
    db.volumes.push('uploads:/backups', './conf:/var/lib/postgresql/conf');
    const services = {
      old: { ...db, container_name: 'twin-db', profiles: ['old'] },
      db: { ...db, container_name: 'twin-db' },
      tool: { ...clientService(), volumes: ['data:/data:ro'] },
    };
    const repo = await mainStack('twins', services, 'postgres://app:db-s3cret@localhost:5507/shop', {
      'conf/a.conf': '',
    });
    const tree = await repo.provision('twin');
    await sh(tree, 'docker compose up -d && docker compose exec db sh -c "echo mine >/backups/dump"');
    await query(tree.write({ 'conf/a.conf': 'edited' }), "insert into items values ('mine')");
    await tree.ok(['db', 'reset']);
    expect([
      await namesIn(tree),
      await sh(tree, 'docker compose exec db cat /backups/dump'),
      tree.read('conf/a.conf'),
    ]).toEqual([['main'], 'mine', 'edited']);
    await tree.ok(['down']);
  });

  test('is filled and removed through Podman, where there is no docker program', async () => {
    const repo = await mainStack(
      'podman',
      { db: postgresService(5508) },
      'postgres://app:db-s3cret@localhost:5508/shop',
    );
    const { sandbox } = repo;
    // Like Podman, it knows its own socket, and hands that to the Compose provider.
    sandbox.write({
      'few/podman': `#!/bin/sh
export DOCKER_HOST=${process.env.DOCKER_HOST}
[ "$1" = compose ] || exec ${findProgram('docker')} "$@"
shift
echo '>>>> Executing external compose provider <<<<' >&2
exec "\${PODMAN_COMPOSE_PROVIDER:-docker-compose}" "$@"`,
    });
    for (const name of ['git', 'printenv', 'docker-compose'])
      symlinkSync(findProgram(name), sandbox.file(`few/${name}`));
    const env = { PATH: sandbox.file('few'), DOCKER_HOST: undefined };
    const tree = repo.addWorktree('pod');
    await tree.ok(['up'], { env });
    expect(await namesIn(tree)).toEqual(['main']);
    expect((await tree.ok(['compose', 'ps', '--services'], { env })).stdout).toBe('db\n');
    await tree.ok(['down'], { env });
    expect(await leftBy(repo, 'pod')).toEqual([]);
  });

  test('shared, gives each worktree a clone inside it, for the app and for the containers', async () => {
    const services = {
      db: postgresService(5503),
      worker: clientService({ URL: 'postgres://app:db-s3cret@db:5432/shop' }),
    };
    const repo = await mainStack('shared', services, 'postgres://app:db-s3cret@localhost:5503/shop', {
      'worktree.env.yaml': 'compose: { shared: [db], start: true }',
    });
    const databases = () => query(repo, 'select datname from pg_database order by 1');
    const before = await databases();
    const trees = [await repo.provision('one'), await repo.provision('two'), await repo.provision('three')];
    await sh(
      trees[0],
      `docker compose exec worker sh -c "psql \\$URL -c \\"insert into items values ('container')\\""`,
    );
    await query(trees[1], "insert into items values ('app')");
    expect(await Promise.all([repo, ...trees].map(namesIn))).toEqual([
      ['main'],
      ['container', 'main'],
      ['app', 'main'],
      ['main'],
    ]);
    expect(trees[0].read('compose.override.yaml')).not.toContain('s3cret');
    await sh(trees[0], 'docker compose down -v');
    for (const tree of trees) await tree.ok(['down']);
    expect([await databases(), await leftBy(repo, 'one')]).toEqual([before, []]);
  });
});

describe.skipIf(
  lacksEngine() || lacks(findProgram('mariadbd', ['/usr/sbin']), 'MariaDB (Debian: mariadb-server)'),
)('a MariaDB service', () => {
  test('isolated, is filled from the running one', async () => {
    const repo = await mainStack(
      'maria',
      { db: mariadbService(5504) },
      'mysql://root:db-s3cret@127.0.0.1:5504/shop',
    );
    const tree = await repo.provision('live');
    await query(tree, "insert into items values ('live')");
    expect([await namesIn(repo), await namesIn(tree)]).toEqual([['main'], ['live', 'main']]);
    await tree.ok(['down']);
  });
});

const mongodump = findProgram('mongodump');

describe.skipIf(
  lacksEngine() || lacks(mongodump, 'MongoDB with its tools (conda-forge: mongodb mongo-tools)'),
)('a MongoDB service', () => {
  test('isolated, is filled from the running one', async () => {
    const compose = {
      services: { db: mongodbService(5505, dirname(dirname(mongodump))) },
      volumes: { data: {} },
    };
    const repo = repoWithEngine(
      { 'compose.yaml': compose },
      { '.env': 'DATABASE_URL=mongodb://127.0.0.1:5505/shop\n' },
      'mongo',
    );
    await sh(repo, 'docker compose up -d');
    onTestFinished(() => sh(repo, 'docker compose down -v'));
    const add = async (checkout, name) => {
      const client = new MongoClient(checkout.values().DATABASE_URL);
      const items = client.db().collection('items');
      await items.insertOne({ name });
      return items.distinct('name').finally(() => client.close());
    };
    await add(repo, 'main');
    const tree = await repo.provision('live');
    expect([await add(tree, 'live'), await add(repo, 'more')]).toEqual([
      ['live', 'main'],
      ['main', 'more'],
    ]);
    await tree.ok(['down']);
  });
});
