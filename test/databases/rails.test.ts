import { expect, onTestFinished, test } from 'vitest';
import { findProgram, lacks } from '../support/programs.ts';
import { tempRepo } from '../support/sandbox.ts';
import { lacksPostgres, startPostgres } from '../support/servers/postgres.ts';

const lacksRails = () => lacks(findProgram('rails'), 'Rails (Debian: ruby-rails ruby-pg)');

const UNNEEDED =
  'bundle git bootsnap listen spring puma active-storage action-cable action-mailer javascript';

test.skipIf(lacksRails() || lacksPostgres())(
  'a Rails app goes through a migration, parallel tests and db:reset, and leaves no database behind',
  async () => {
    const server = await startPostgres();
    onTestFinished(server.stop);
    const repo = tempRepo({ '.gitignore': '.env*\nlog/\ntmp/\n' }, {}, { PARALLEL_WORKERS: '2' });
    async function sh(checkout, script) {
      const { status, stdout, stderr } = await checkout.exec('sh', ['-ec', script]);
      expect(status, stdout + stderr).toBe(0);
    }
    await sh(repo, `rails new . --api -d postgresql ${UNNEEDED.replace(/\S+/g, '--skip-$&')}`);
    const { host, port, user, password } = server.address('');
    const section = (mode, variable) => `${mode}:
  adapter: postgresql
  host: ${host}
  port: ${port}
  username: ${user}
  password: ${password}
  database: <%= ENV.fetch("${variable}", "shop_${mode}") %>\n`;
    repo.write({
      Gemfile: "gem 'rails'\ngem 'pg'\n",
      'config/database.yml': section('development', 'DEV_DB_NAME') + section('test', 'TEST_DB_NAME'),
      'test/truth_test.rb': `require 'test_helper'
        class TruthTest < ActiveSupport::TestCase; test('truth') { assert true }; end`,
      'worktree.env.yaml': 'install: false\n',
    });
    await sh(repo, 'bundle install --local; bin/rails db:create db:migrate');
    const before = await server.databases();

    const tree = await repo.commit().provision('notes');
    tree.write({
      'db/migrate/1_create_notes.rb':
        'class CreateNotes < ActiveRecord::Migration[6.1]; def change; create_table :notes; end; end',
    });
    await sh(tree, 'for task in db:migrate test db:reset; do wt-env run -- bin/rails $task; done');
    const { DEV_DB_NAME, TEST_DB_NAME } = (await tree.json(['up'])).worktree.databases;
    expect(await server.query(DEV_DB_NAME, 'table notes')).toEqual([]);
    expect(await server.databases()).toContainEqual(expect.stringMatching(`^${TEST_DB_NAME}[-_]1$`));
    await repo.ok(['rm', '--force', 'notes']);
    expect(await server.databases()).toEqual(before);
  },
);
