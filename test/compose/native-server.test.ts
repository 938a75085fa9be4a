import { expect, onTestFinished, test } from 'vitest';
import { lacksCompose } from '../support/compose.ts';
import { lacksMacSide, macSandbox } from '../support/macos.ts';
import { lacksPostgres, startPostgres } from '../support/servers/postgres.ts';

test.skipIf(lacksCompose() || lacksPostgres() || lacksMacSide())(
  "on macOS, with the engine stopped, another user's server on a service's port gives the data",
  async () => {
    const server = await startPostgres();
    onTestFinished(() => server.stop());
    await server.createDatabase('shop', 'create table items (name text)');
    const compose = { services: { db: { image: 'postgres:16', ports: [`${server.port}:5432`] } } };
    const tree = await macSandbox()
      .repository({ 'compose.yaml': compose }, { '.env': `DATABASE_URL=${server.url('shop')}\n` })
      .provision('login');
    const [, clone] = await server.databases();
    expect([tree.values().DATABASE_URL, await server.query(clone, 'table items')]).toEqual([
      server.url(clone),
      [],
    ]);
  },
);
