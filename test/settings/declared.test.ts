import { describe, expect, test } from 'vitest';
import { tempRepo } from '../support/sandbox.ts';
import { lacksPostgres } from '../support/servers/postgres.ts';
import { shopServer, variablesOf } from './support.ts';

describe.skipIf(lacksPostgres())('databases.VAR.source', () => {
  const shop = shopServer();

  test('S9: a database that only code names is cloned, emptied or shared as the config says', async () => {
    const { server } = shop;
    const config = `databases:
  APP_DB_URL: { source: "${server.url('shop')}" }
  SCRATCH: { source: "${server.url('shop_test')}", mode: empty }
  REPORTS: { source: "${server.url('postgres')}", mode: shared }
  FAR: { source: "postgres://db.invalid/shop" }
`;
    const tree = tempRepo({ 'worktree.env.yaml': config }, { '.env': 'A=1\n' }).addWorktree('auth');
    const report = await tree.json(['up'], { env: { APP_DB_URL: server.url('shop') } });
    expect(report.worktree.state).toBe('ready');
    expect(report.warnings.map(({ kind }) => kind)).not.toContain('unknown-variable');
    expect(report.shared).toMatchObject([
      { kind: 'configured', subject: 'REPORTS' },
      { kind: 'remote-database', subject: 'FAR' },
    ]);
    expect(JSON.stringify(report)).not.toContain(shop.password);

    const { APP_DB_URL, SCRATCH } = await variablesOf(tree, 'env');
    await shop.expectCloneOf('shop', APP_DB_URL);
    expect(tree.values().APP_DB_URL).toBe(APP_DB_URL);
    expect(await server.query(SCRATCH.split('/').at(-1), "select to_regclass('origin') as t")).toEqual([
      { t: null },
    ]);
    expect((await tree.json(['up'])).changes).toEqual([]);
    await tree.ok(['down']);
    expect(await server.databases()).toEqual(['shop', 'shop_test']);
  });

  test('a faulty entry is named with its line', async () => {
    const config =
      'databases:\n  A: { source: shop }\n  B: { source: "mysql://db.invalid/a", mod: empty }\n  C: { mode: empty }\n';
    const { status, stderr } = await tempRepo({ 'worktree.env.yaml': config }).addWorktree('auth').wt(['up']);
    expect(status).toBe(2);
    expect(stderr).toMatch(/:2: databases.A.source must be/);
    expect(stderr).toMatch(/:3: unknown key "mod". Did you\s+mean\s+"mode"/);
    expect(stderr).toMatch(/databases.C.source must be/);
  });
});
