import { expect, onTestFinished, test, vi } from 'vitest';
import { runActivated } from '../shell/support.ts';
import { findProgram, lacks } from '../support/programs.ts';
import { Sandbox, tempRepo } from '../support/sandbox.ts';
import { lacksPostgres, startPostgres } from '../support/servers/postgres.ts';
import { lacksRedis, startRedis } from '../support/servers/redis.ts';
import { fixedPorts, textAt } from '../support/web.ts';

const lacksRails = () =>
  lacks(
    ['rails', 'sidekiq', 'foreman', 'puma'].every((name) => findProgram(name)),
    'Rails (Debian: ruby-rails ruby-pg ruby-sidekiq ruby-foreman puma)',
  );

const UNNEEDED = 'bundle git bootsnap listen spring active-storage action-cable action-mailer javascript';

async function sh(checkout, script) {
  const { status, stdout, stderr } = await checkout.exec('sh', ['-ec', script]);
  expect(status, stdout + stderr).toBe(0);
  return stdout;
}

const loginOf = ({ host, port, user, password }) =>
  `default: &default\n  adapter: postgresql\n  host: ${host}\n  port: ${port}\n  username: ${user}\n  password: ${password}\n`;

const NOTES =
  "create table notes (id serial primary key, text text); insert into notes (text) values ('first')";

test.skipIf(lacksRails() || lacksPostgres() || lacksRedis())(
  'Rails with Sidekiq runs unedited in two worktrees beside the main checkout, and leaves its data alone',
  async () => {
    const [server, redis, [web, stream]] = await Promise.all([startPostgres(), startRedis(), fixedPorts(2)]);
    onTestFinished(() => Promise.all([server.stop(), redis.stop()]));
    const sandbox = new Sandbox({ PARALLEL_WORKERS: '2' });
    const repo = sandbox.repository({ '.gitignore': '.env*\nlog/\ntmp/\n' });
    await sh(repo, `rails new . --api -d postgresql ${UNNEEDED.replace(/\S+/g, '--skip-$&')}`);
    repo.write({
      '.env': `REDIS_URL=${redis.url(0)}\n`,
      Gemfile: "gem 'rails'\ngem 'pg'\ngem 'puma'\ngem 'sidekiq'\n",
      'config/database.yml': `${loginOf(server.address(''))}
development:
  primary: { <<: *default, database: shop_development }
  replica: { <<: *default, database: shop_development, replica: true }
  audit: { <<: *default, database: shop_audit, migrations_paths: db/audit_migrate }
test:
  <<: *default
  database: shop_test\n`,
      'bin/dev': '#!/bin/sh\nexec foreman start -f Procfile.dev "$@"\n',
      'Procfile.dev': `backend: bin/rails s -p ${web}\nstream: env PORT=${stream} node stream.js\nworker: bundle exec sidekiq -c 1\n`,
      'stream.js':
        "require('node:http').createServer((_, response) => response.end(require('node:path').basename(__dirname))).listen(process.env.PORT);\n",
      'app/models/note.rb': 'class Note < ApplicationRecord; end',
      'app/jobs/note_job.rb': `class NoteJob; include Sidekiq::Worker
        def perform(from) = Note.create!(text: "#{from} by #{Rails.root.basename}")
      end`,
      'config/routes.rb': `require 'net/http'
      Rails.application.routes.draw do
        get 'up', to: ->(_) { [200, {}, []] }
        root to: ->(_) { name = Net::HTTP.get('localhost', '/', ${stream}); NoteJob.perform_async(name); [200, {}, [name]] }
      end`,
      'test/note_test.rb': `require 'test_helper'
        class NoteTest < ActiveSupport::TestCase; test('empty') { assert_equal 0, Note.count }; end`,
      'worktree.env.yaml': 'install: false\n',
    });
    await sh(repo, 'bundle install --local');
    const names = ['shop_audit', 'shop_development', 'shop_test'];
    for (const name of names) await server.createDatabase(name, NOTES);
    const notesIn = async (name) => (await server.query(name, 'table notes')).map(({ text }) => text);
    const inMain = async () => [
      await Promise.all(names.map(notesIn)),
      await redis.send(0, 'GET', 'kept'),
      Number(await redis.send(0, 'GET', 'stat:processed')),
      await redis.send(0, 'LLEN', 'queue:default'),
    ];
    await redis.send(0, 'SET', 'kept', 'yes');
    const before = await inMain();

    repo.commit();
    const main = repo.start('bin/dev', []);
    const trees = [];
    for (const name of ['one', 'two']) {
      const tree = repo.addWorktree(name);
      const { start, shared, worktree } = await tree.json(['up']);
      expect([start, shared, worktree.urls.length]).toEqual([['wt-env run -- bin/dev'], [], 2]);
      trees.push({ name, tree, ...worktree, dev: tree.start('sh', ['-c', `exec ${start[0]}`]) });
    }
    await textAt(`http://localhost:${stream}`, main);
    await textAt(`http://localhost:${web}/up`, main);
    for (const { name, urls, databases, dev } of trees) {
      expect([await textAt(urls[1], dev), await textAt(urls[0], dev)]).toEqual([name, name]);
      const hasRun = async () =>
        expect(await notesIn(databases.DEV_DATABASE)).toContain(`${name} by ${name}`);
      await vi.waitFor(hasRun, { timeout: 120_000, interval: 200 });
    }
    const [one, two] = trees;
    for (const { child } of [one.dev, two.dev, main]) child.kill();
    await Promise.all([one.dev.ended, two.dev.ended, main.ended]);

    const shell = await runActivated('bash', one.tree, ['bin/rails db:migrate', 'bin/rails test']);
    expect(shell.status, [...shell.out, ...shell.notes].join('\n')).toBe(0);
    expect(await notesIn(one.databases.DEV_DATABASE)).toContain('one by one');
    expect(await server.databases()).toContainEqual(
      expect.stringMatching(`^${one.databases.TEST_DATABASE}[-_]1$`),
    );
    await sh(one.tree, 'wt-env run -- bin/rails db:reset');
    expect(await notesIn(one.databases.DEV_DATABASE)).toEqual([]);
    expect(await notesIn(two.databases.DEV_DATABASE)).toContain('two by two');
    await sh(two.tree, 'wt-env run -- bin/rails db:drop');
    expect((await server.databases()).filter((name) => name.includes('_two_'))).toEqual([]);

    for (const { name } of trees) await repo.ok(['rm', '--force', name]);
    expect(await server.databases()).toEqual(names);
    expect(await inMain()).toEqual(before);
  },
  400_000,
);

/** Loads the file as Rails does, and prints where each of a mode's connections leads. */
const CONNECT = `require 'active_record'; require 'erb'; require 'yaml'
ActiveRecord::Base.configurations = YAML.unsafe_load(ERB.new(File.read('config/database.yml')).result)
ARGV.each do |target|
  ActiveRecord::Base.establish_connection(target.include?(':') ? target : target.to_sym)
  puts ActiveRecord::Base.connection.current_database
rescue => error
  puts error.message[/.*?[,.]/]
end`;

test.skipIf(lacksRails() || lacksPostgres())(
  'an ignored database.yml with one variable for both modes: a clone each, no other database, and inert elsewhere',
  async () => {
    const server = await startPostgres();
    onTestFinished(server.stop);
    for (const name of ['shop', 'shop_test', 'other']) await server.createDatabase(name);
    const sandbox = new Sandbox({ RUBYLIB: '/the users own', RUBYOPT: '-W0' });
    sandbox.env.XDG_STATE_HOME = sandbox.file("it's my state é");
    const repo = sandbox.repository(
      { '.gitignore': 'config/database.yml\n', 'connect.rb': CONNECT },
      {
        'config/database.yml': `${loginOf(server.address(''))}
development:
  primary: { <<: *default, database: <%= ENV.fetch("DB_NAME") { "shop" } %> }
  extra: { <<: *default, database: postgres }
test:
  <<: *default
  database: <%= ENV.fetch("DB_NAME", "shop_test") %><%= ENV["TEST_ENV_NUMBER"] %>\n`,
      },
      'my shop',
    );
    const tree = repo.addWorktree('login');
    const { warnings, worktree } = await tree.json(['up']);
    expect(warnings).toMatchObject([{ kind: 'renamed-in-process', subject: 'config/database.yml' }]);
    const { DEV_DATABASE, TEST_DATABASE } = worktree.databases;
    const env = JSON.parse((await tree.ok(['env', '--format', 'json'])).stdout);
    expect(env.RUBYLIB).toMatch(/:\/the users own$/);
    const reached = async (checkout, targets, more = {}) =>
      (await checkout.exec('ruby', ['connect.rb', ...targets], { env: { ...env, ...more } })).stdout
        .trim()
        .split('\n');

    expect(await reached(tree, ['development', 'test', server.url('shop'), server.url('other')])).toEqual([
      DEV_DATABASE,
      TEST_DATABASE,
      DEV_DATABASE,
      'wt-env: this worktree has no copy of the database other,',
    ]);
    expect(await reached(tree, [server.url('postgres')])).toEqual([worktree.databases.DEV_EXTRA_DATABASE]);
    await server.createDatabase(`${TEST_DATABASE}_2`);
    expect(await reached(tree, ['test'], { TEST_ENV_NUMBER: '2' })).toEqual([`${TEST_DATABASE}_2`]);
    expect(await reached(repo, ['development'])).toEqual(['shop']);
    const own = await runActivated('bash', tree, [`cd "${repo.path}"`, 'printenv RUBYLIB']);
    expect(own.out).toEqual(['/the users own']);

    await repo.ok(['rm', '--force', 'login']);
    expect(await server.databases()).toEqual(['other', 'shop', 'shop_test']);
    expect(await sandbox.exec('ruby', ['-e', 'print 1'], { env })).toMatchObject({ stdout: '1', stderr: '' });
  },
);

test.skipIf(lacksRails() || lacksPostgres())(
  'a name that only Ruby knows is refused, until the config gives its URL or shares it',
  async () => {
    const server = await startPostgres();
    onTestFinished(server.stop);
    await server.createDatabase('shop');
    const tree = tempRepo({
      'connect.rb': CONNECT,
      'config/database.yml': `${loginOf(server.address(''))}development:\n  <<: *default\n  database: <%= "pohs".reverse %>\n`,
    }).addWorktree('login');
    async function connectWith(entry) {
      tree.write({ 'worktree.env.yaml': `install: false\ndatabases: { ${entry} }\n` });
      await tree.ok(['up']);
      return tree.wt(['run', '--', 'ruby', 'connect.rb', 'development']);
    }
    expect(await connectWith('')).toMatchObject({
      status: 1,
      stderr: expect.stringMatching(/database\.yml:9.*databases\.DEV_DATABASE\.source/s),
    });
    expect((await connectWith('DEV_DATABASE: shared')).stdout).toBe('shop\n');
    const declared = await connectWith(`DEV_DATABASE: { source: "${server.url('shop')}" }`);
    expect(declared.stdout).toMatch(/^shop_login_/);
  },
);

test.skipIf(lacksRails() || lacksPostgres()).each([
  ['DATABASE_URL', 'database: shop_test'],
  ['DATABASE_URL', 'url: <%= ENV["DATABASE_URL"] %>\n  database: shop_test'],
  ['DB_NAME', 'database: <%= ENV.fetch("DB_NAME", "shop_test") %>'],
])('%s in .env does not send tests to the development clone (%j)', async (variable, forTests) => {
  const server = await startPostgres();
  onTestFinished(server.stop);
  for (const name of ['shop', 'shop_test']) await server.createDatabase(name);
  const tree = tempRepo(
    {
      'connect.rb': CONNECT,
      'config/database.yml': `${loginOf(server.address(''))}
development:\n  <<: *default\n  database: <%= ENV.fetch("DB_NAME", "shop") %>
test:\n  <<: *default\n  ${forTests}\n`,
    },
    { '.env': `${variable}=${variable === 'DB_NAME' ? 'shop' : server.url('shop')}\n` },
  ).addWorktree('login');
  await tree.ok(['up']);
  const script = 'for mode in development test; do RAILS_ENV=$mode ruby connect.rb $mode; done';
  expect((await tree.ok(['run', '--', 'sh', '-c', script])).stdout).toMatch(
    /^shop_login_\w+\nshop_test_login_\w+\n$/,
  );
});
