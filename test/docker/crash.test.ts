import pg from 'pg';
import { describe, expect, onTestFinished, test } from 'vitest';
import { KINDS } from '../../src/features/index.ts';
import { forEachRow, journalledKinds, killAt, momentsOf } from '../reliability/support/crashes.ts';
import { LONG, PATIENCE } from '../reliability/support/effort.ts';
import { isComposeKind } from '../reliability/support/scenes.ts';
import { engineContents, lacksEngine, repoWithEngine, sh } from '../support/compose.ts';
import { postgresService, redisService } from '../support/database-images.ts';
import { lacksPostgres } from '../support/servers/postgres.ts';
import { sendTo } from '../support/servers/redis.ts';
import { snapshot } from '../support/snapshot.ts';

async function query(checkout, sql) {
  const client = new pg.Client(checkout.values().DATABASE_URL);
  await client.connect();
  return (await client.query(sql).finally(() => client.end())).rows;
}

// Containers start slowly, so the quick run dies only where Compose's own effects have work under way.
const ofCompose = (moments) =>
  moments.filter((moment) =>
    (LONG
      ? /compose|subnets|redis|request|program/
      : /before journal (done|reverted) (compose-(?!file)|subnets|slot)|during .*#[24]$/
    ).test(moment),
  );

describe.skipIf(lacksEngine() || lacksPostgres())(
  'SIGKILL with a Compose stack',
  { timeout: PATIENCE },
  () => {
    let projects = 0;

    async function rehearse() {
      const [name, port] = [`crash${++projects}`, 5600 + projects];
      const services = {
        db: postgresService(port),
        cache: redisService(port + 1000),
        mail: { image: 'busybox:local', command: ['sleep', '9000'], stop_grace_period: '0s' },
      };
      const repo = repoWithEngine(
        {
          'compose.yaml': { services, volumes: { data: {} } },
          'tools/compose.yaml': { services: { mail: services.mail } },
          'worktree.env.yaml': { compose: { shared: ['mail', 'cache'], start: true } },
        },
        {
          '.env': `DATABASE_URL=postgres://app:db-s3cret@localhost:${port}/shop\nREDIS_URL=redis://localhost:${port + 1000}\n`,
        },
        name,
      );
      await sh(repo, 'docker compose up -d --wait');
      onTestFinished(() => sh(repo, 'docker compose down -v'));
      await query(repo, "create table items as select 'main' as name");
      const tree = repo.addWorktree('login');
      // Other test files share the engine.
      const engine = async () => (await engineContents(repo)).filter((entry) => entry.startsWith(name));
      const redis = () => sendTo(repo.values().REDIS_URL, 'FUNCTION', 'LIST');
      const look = () => snapshot(repo, { engine, redis, rows: () => query(repo, 'select name from items') });
      const before = await look();
      const inUp = ofCompose(await momentsOf(tree, ['up']));
      expect(journalledKinds(repo.sandbox).filter(isComposeKind).sort()).toEqual(
        Object.keys(KINDS).filter(isComposeKind).sort(),
      );
      const resources = (await engine()).length;
      const inReset = ofCompose(await momentsOf(tree, ['db', 'reset']));
      const inDown = ofCompose(await momentsOf(tree, ['down']));
      const hasCopy = async () => {
        expect(await query(tree, 'select name from items')).toEqual([{ name: 'main' }]);
        expect(await engine()).toHaveLength(resources);
      };
      const down = async () => {
        await tree.ok(['down']);
        expect(await look()).toEqual(before);
      };
      return { tree, inUp, inReset, inDown, hasCopy, down };
    }

    test('in up, db reset or down, the same command finishes it, and down restores the engine', async () => {
      const scene = await rehearse();
      const lists = [scene.inUp, LONG ? scene.inReset : scene.inReset.slice(0, 2), scene.inDown];
      await forEachRow(lists, scene, rehearse, async ({ tree, hasCopy, down }, inUp, inReset, inDown) => {
        if (LONG) {
          await killAt(inUp, tree, ['up']);
          await down();
        }
        await killAt(inUp, tree, ['up']);
        expect((await tree.json(['up'])).worktree.state).toBe('ready');
        await hasCopy();
        if (inReset) {
          await query(tree, "insert into items values ('worktree')");
          await killAt(inReset, tree, ['db', 'reset']);
          await tree.ok(['db', 'reset']);
          await hasCopy();
        }
        await killAt(inDown, tree, ['down']);
        await down();
      });
    });
  },
);

test.skipIf(lacksEngine())(
  'SIGKILL while the wrapper isolates a stack that up did not foresee: the next call finishes it, and down takes all',
  { timeout: PATIENCE },
  async () => {
    const web = {
      image: 'busybox:local',
      command: 'true',
      ports: ['127.0.0.1:8750:80'],
      volumes: ['data:/data'],
    };
    const repo = repoWithEngine(
      { 'stack.yml': { services: { web }, volumes: { data: {} } } },
      {},
      'unforeseen',
    );
    const tree = repo.addWorktree('login');
    const engine = async () => (await engineContents(repo)).filter((entry) => entry.startsWith('unforeseen'));
    const before = await snapshot(repo, { engine });
    const call = ['docker', 'compose', '-f', 'stack.yml', 'create'];
    const route = ['route-docker', '--', ...call];
    await tree.ok(['up']);
    const moments = await momentsOf(tree, route);
    expect(moments.join()).toMatch(/compose-project.*claimed-port/);
    for (const [index, moment] of moments.entries()) {
      if (!LONG && index % 3 > 0) continue;
      await tree.ok(['down']);
      expect(await snapshot(repo, { engine }), moment).toEqual(before);
      await tree.ok(['up']);
      await killAt(moment, tree, route);
      if (index % 2 === 0) await tree.ok(['run', '--', ...call]);
    }
    await tree.ok(['down']);
    expect(await snapshot(repo, { engine })).toEqual(before);
  },
);
