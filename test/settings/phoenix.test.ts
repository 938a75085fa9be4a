import { describe, expect, test } from 'vitest';
import { applyEdit } from '../onboarding/projects.ts';
import { findProgram, lacks } from '../support/programs.ts';
import { tempRepo } from '../support/sandbox.ts';
import { lacksPostgres } from '../support/servers/postgres.ts';
import { editsOf, expectRefused, shopServer } from './support.ts';

const PRINT =
  'IO.puts(Application.get_env(:shop, Shop.Repo)[:database]); IO.puts(Application.get_env(:shop, ShopWeb.Endpoint)[:http][:port])';

describe.skipIf(lacksPostgres() || lacks(findProgram('mix'), 'Elixir (Debian: elixir)'))('Phoenix', () => {
  const shop = shopServer();

  function project(dev = '"shop"', more = {}) {
    const repo = (name) => `config :shop, Shop.Repo,
  username: "${shop.user}",
  password: "${shop.password}", # not a secret
  hostname: "${shop.host}",
  port: ${shop.port},
  # database: "old",
  database: ${name},
  pool_size: 10
`;
    const endpoint = (port) =>
      `config :shop, ShopWeb.Endpoint,\n  url: [port: 443],\n\n  http: [ip: {127, 0, 0, 1}, port: ${port}]\n`;
    return tempRepo({
      '.gitignore': '_build\n',
      'mix.exs':
        'defmodule Shop.MixProject do\n  use Mix.Project\n  def project, do: [app: :shop, version: "0.1.0"]\nend\n',
      'config/config.exs': 'import Config\nimport_config "#{config_env()}.exs"\n',
      'config/dev.exs': `import Config\n\n${repo(dev)}\n${endpoint(4000)}`.replaceAll('\n', '\r\n'),
      'config/test.exs': `import Config\n\n${repo('"shop_test#{System.get_env("MIX_TEST_PARTITION")}"')}\n${endpoint(4002)}`,
      'config/runtime.exs':
        'import Config\n\nif config_env() == :prod do\n  config :shop, Shop.Repo, url: System.get_env("DATABASE_URL")\nend\n',
      ...more,
    });
  }

  test('S8: mix is refused, however it is reached, until the printed edits are made', async () => {
    const tree = project(undefined, {
      'package.json': { scripts: { reset: 'sh scripts/reset.sh', lint: 'echo linted' } },
      'scripts/reset.sh': 'set -e\nMIX_ENV=dev mix ecto.reset\n',
      Makefile: 'MIX ?= mix\nall: db\ndb:\n\t@$(MIX) ecto.reset\nhello:\n\t@echo mix ecto.reset\n',
      'worktree.env.yaml': 'install: false\nsetup: [touch ran]\n',
    }).addWorktree('auth');
    const report = await tree.json(['up']);
    expect(report.worktree).toMatchObject({ state: 'partial', urls: [], shared: ['shop', 'shop_test'] });
    expect(JSON.stringify(report)).not.toContain(shop.password);
    expect(tree.has('ran')).toBe(false);
    const edits = [...editsOf(report), ...editsOf({ shared: report.warnings })];
    expect(edits[0].to).toBe('database: System.get_env("DEV_DB_NAME", "shop")');

    expect(await expectRefused(tree, 'mix', 'ecto.reset')).toContain(edits[0].to);
    await expectRefused(tree, 'npm', 'run', 'reset');
    await expectRefused(tree, 'make');
    await expectRefused(tree, 'sh', '-c', 'true && iex -S mix phx.server');
    expect((await tree.ok(['run', '--', 'make', 'hello'])).stdout).toBe('mix ecto.reset\n');

    const shell = await tree.exec('bash', ['-c', 'cd ..; eval "$(wt-env activate bash)"; cd auth']);
    expect(shell.stderr).toContain(edits[0].to);
    const input = JSON.stringify({ hook_event_name: 'SessionStart', source: 'startup', cwd: tree.path });
    const hook = JSON.parse((await tree.ok(['hook', 'run', 'claude'], { input })).stdout);
    expect(hook.hookSpecificOutput.additionalContext).toContain(edits[0].to);

    // No `up` comes between the edits and the command.
    for (const edit of edits) applyEdit(tree, edit);
    const printed = async (MIX_ENV) =>
      (
        await tree.ok(['run', '--', 'mix', 'run', '--no-start', '--no-compile', '-e', PRINT], {
          env: { MIX_ENV },
        })
      ).stdout.split('\n');
    const [name, port] = await printed('dev');
    await shop.expectCloneOf('shop', name);
    await shop.expectCloneOf('shop_test', (await printed('test'))[0]);
    const after = await tree.json(['up']);
    expect(after.worktree).toMatchObject({ state: 'ready', urls: [`http://localhost:${port}`] });
    expect(tree.has('ran')).toBe(true);
  });

  test('a database that is agreed to be shared, remote or missing stops nothing, until it exists', async () => {
    const tree = project('"later"', {
      'worktree.env.yaml': 'databases: { TEST_DB_NAME: shared }\n',
      'bin/mix': '#!/bin/sh\n',
    }).addWorktree('auth');
    const { worktree, warnings } = await tree.json(['up']);
    expect(worktree.state).toBe('ready');
    expect(warnings.map(({ kind }) => kind)).toEqual(['port-ignored']);
    await tree.ok(['run', '--', 'bin/mix', 'test']);
    await shop.server.createDatabase('later');
    await expectRefused(tree, 'bin/mix', 'test');

    applyEdit(tree, { file: 'config/dev.exs', from: shop.host, to: 'db.invalid' });
    expect(await tree.json(['up'])).toMatchObject({
      worktree: { state: 'ready' },
      shared: [{ kind: 'remote-database' }, { kind: 'configured' }],
    });
  });
});
