import { afterAll, beforeAll, expect } from 'vitest';
import { startPostgres } from '../support/servers/postgres.ts';

/** Stands in for a build tool. It prints its variables, one a line. */
export const PRINT_VARIABLES = '#!/bin/sh\nenv\n';

/** A server with `shop` and `shop_test`, each of which has its own name in a table. */
export function shopServer() {
  const shop = {
    async expectCloneOf(source, value) {
      const [name] = value.match(new RegExp(`${source}_auth_\\w+`)) ?? [value];
      expect(await shop.server.query(name, 'select name from origin')).toEqual([{ name: source }]);
      expect(name).not.toBe(source);
    },
  };
  beforeAll(async () => {
    shop.server = await startPostgres();
    Object.assign(shop, shop.server.address(''));
    for (const name of ['shop', 'shop_test'])
      await shop.server.createDatabase(name, `create table origin as select '${name}' as name`);
  });
  afterAll(() => shop.server.stop());
  return shop;
}

export async function variablesOf(checkout, ...command) {
  const { stdout } = await checkout.ok(['run', '--', ...command]);
  return Object.fromEntries(stdout.split('\n').map((line) => line.split(/=(.*)/s, 2)));
}

export async function expectRefused(checkout, ...command) {
  const { status, stdout, stderr } = await checkout.wt(['run', '--', ...command]);
  expect({ command, status, stdout }).toEqual({ command, status: 1, stdout: '' });
  expect(stderr).toContain('Not running this');
  return stderr;
}

export const editsOf = ({ shared }) => shared.flatMap(({ edit }) => edit ?? []);
