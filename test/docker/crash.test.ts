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
