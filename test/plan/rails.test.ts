import { describe, expect, test } from 'vitest';
import { planNeeds } from '../../src/features/env/plan/needs.ts';
import { resolveRenamed, variablesOf } from '../../src/features/env/plan/renamed.ts';
import { readDatabases } from '../../src/frameworks/rails/databases.ts';
import { planned } from '../apps/planned.ts';
import { factsFor } from './facts.ts';

/** What would be cloned for a `database.yml`, and the lines that cannot be read. */
function clonesFor(text, dotEnv = '', inherited = {}) {
  const facts = { ...factsFor(dotEnv, { namesInCode: true }), inherited };
  const variablesIn = variablesOf(facts.envFiles, inherited, facts.identity.slug, {});
  const found = { envFiles: [], hardCoded: [], renamed: [], variablesIn };
  readDatabases(text, 'config/database.yml', found);
  facts.envFiles.push(...found.envFiles);
  facts.envFiles.push(...resolveRenamed(found.renamed, facts).envFiles);
  return [
    ...planNeeds(facts, []).databases.wanted.map(
      ({ variables, source: { user, host, socket, port, name } }) =>
        `${variables} ${user ? `${user}@` : ''}${socket ?? host}:${port}/${name}`,
    ),
    ...found.hardCoded.map(({ place }) => `line ${place.line}`),
  ].sort();
}

const modes = (development, test, shared = '') =>
  `default: &default\n  adapter: postgresql\n${shared}development:\n  <<: *default\n  ${development}\ntest:\n  <<: *default\n  ${test}\nproduction:\n  url: <%= Rails.application.credentials.url %>\n`;
const LITERAL = ['database: shop # ours', 'database: "shop_test"'] as const;
const BOTH = ['DEV_DATABASE :5432/shop', 'TEST_DATABASE :5432/shop_test'];
const CONDITIONAL =
  '  <% if ENV["DB_HOST"] %>\n  host: <%= ENV["DB_HOST"] %>\n  username: postgres\n  <% end %>\n';

describe('database.yml', () => {
  test.each([
    ['literal names', modes(...LITERAL), BOTH],
    [
      'a BOM, CRLF and odd spacing',
      `\uFEFF${modes('database :   shop  ', LITERAL[1]).replaceAll('\n', '\r\n')}`,
      BOTH,
    ],
    [
      'one variable for both modes',
      modes(
        'database: <%= ENV.fetch("DB_NAME", "shop") %>',
        "database: <%= ENV['DB_NAME'] || 'shop_test' %>",
      ),
      BOTH,
    ],
    [
      'a variable of any name',
      modes(
        'database: <%= ENV.fetch("SHOP_DB") { "shop" } %>',
        'database: <%= "#{ENV.fetch "X", "shop"}_test" %>',
      ),
      ['SHOP_DB :5432/shop', BOTH[1]],
    ],
    [
      'a local variable and Rails.env in the shared section',
      '<% app = ENV["APP"].presence || "shop" %>\nshared:\n  adapter: mysql2\n  socket: /tmp/my.sock\n  database: <%= app %>_<%= Rails.env %>\n',
      ['DEV_DATABASE /tmp/my.sock:3306/shop_development', 'TEST_DATABASE /tmp/my.sock:3306/shop_test'],
    ],
    [
      'URLs, one of them without a name',
      modes(
        'url: postgres://ada@localhost:5544/shop',
        'url: postgres://localhost\n  database: shop_test',
        '  port: 5555\n',
      ),
      ['DEV_DATABASE ada@localhost:5544/shop', 'TEST_DATABASE localhost:5555/shop_test'],
    ],
    [
      'several databases and a replica',
      'development:\n  primary: &main\n    adapter: postgresql\n    database: shop\n  reader:\n    <<: *main\n    replica: true\n  cache:\n    <<: *main\n    database: shop_cache\n',
      ['DEV_CACHE_DATABASE :5432/shop_cache', BOTH[0]],
    ],
    ['a condition that does not hold', modes(...LITERAL, CONDITIONAL), BOTH],
    [
      "a default for development's DATABASE_URL",
      modes('url: <%= ENV.fetch("DATABASE_URL", "postgres:///shop") %>', LITERAL[1]),
      BOTH,
    ],
    [
      'a local variable that is added to',
      `<% db = "shop"; db += "_x" %>${modes('database: <%= db %>', LITERAL[1])}`,
      [BOTH[1], 'line 5'],
    ],
    ['a remote host', modes(...LITERAL, '  host: db.invalid\n'), []],
    ['a name that only Ruby knows', modes('database: <%= `git branch` %>', LITERAL[1]), [BOTH[1], 'line 5']],
    [
      'a condition that only Ruby knows',
      modes(...LITERAL, '  <% if File.exist?("x") %>\n  port: 1\n  <% end %>\n'),
      ['line 4'],
    ],
    ['a file that is all ERB', '<%= File.read("other.yml") %>\n', ['line 1']],
    ['broken YAML', 'development:\n  a: 1\n b: 2\n', ['line 3']],
  ])('%s', (_name, text, expected) => expect(clonesFor(text)).toEqual(expected));

  test('variables come from the env files, and else from the shell', () => {
    const text = modes('database: <%= ENV["SHOP_DB"] %>', LITERAL[1], CONDITIONAL);
    expect(clonesFor(text, 'SHOP_DB=mine\n', { DB_HOST: '127.0.0.1', PGPORT: '5544' })).toEqual([
      'SHOP_DB postgres@127.0.0.1:5544/mine',
      'TEST_DATABASE postgres@127.0.0.1:5544/shop_test',
    ]);
  });

  test('a name that an env file gives is cloned once, on the server of the file', () => {
    const text = modes('database: <%= ENV["POSTGRES_DB"] %>', LITERAL[1], '  port: <%= ENV["MY_PORT"] %>\n');
    expect(clonesFor(text, 'POSTGRES_DB=mine\nMY_PORT=5544\n')).toEqual([
      'POSTGRES_DB :5544/mine',
      'TEST_DATABASE :5544/shop_test',
    ]);
  });

  test('DATABASE_URL beats the file, and one without a name gives only the server', () => {
    expect(clonesFor(modes(...LITERAL), 'DATABASE_URL=postgres://localhost/mine\n')).toEqual([
      'DATABASE_URL localhost:5432/mine',
      'TEST_DATABASE localhost:5432/shop_test',
    ]);
    expect(clonesFor(modes(...LITERAL), 'DATABASE_URL=postgres://localhost:5544\n')).toEqual([
      'DEV_DATABASE localhost:5544/shop',
      'TEST_DATABASE localhost:5544/shop_test',
    ]);
  });
});

describe('Procfiles', () => {
  const RAILS = { 'config.ru': '', 'bin/rails': '' };
  const FOREMAN = '#!/bin/sh\nexport PORT="${PORT:-3000}"\nexec foreman start -f Procfile.dev "$@"\n';
  const BIN_DEV = ['wt-env run -- bin/dev'];

  test.each([
    [
      'bin/dev without one',
      { 'bin/dev': 'exec "./bin/rails", "server", *ARGV\n' },
      ['rails 3000 url'],
      BIN_DEV,
    ],
    [
      'a port in bin/dev',
      { 'bin/dev': 'exec "bin/rails", "s", "-p", "3005"\n' },
      ['rails 3005 url'],
      BIN_DEV,
    ],
    [
      "ports in Puma's config and in --bind",
      {
        'config/puma.rb': 'port ENV.fetch("PORT") { 3005 }\n',
        'bin/dev': 'overmind start',
        Procfile: 'web: puma -C config/puma.rb\ncable: bundle exec puma -b tcp://0.0.0.0:28080 cable.ru\n',
      },
      ['web 3005 url', 'cable 28080 url'],
      BIN_DEV,
    ],
    [
      "Heroku's is not for development",
      { Procfile: 'web: bundle exec puma -p 80\n' },
      ['rails 3000 url'],
      ['wt-env run -- bin/rails server'],
    ],
    [
      'one without bin/dev, in CRLF',
      { 'Procfile.dev': '\uFEFFweb:bin/rails s -p 3005\r\n# old: puma -p 1234\r\njobs: sidekiq\r\n' },
      ['web 3005 url'],
      ['wt-env run -- foreman start -f Procfile.dev'],
    ],
    [
      "the manager's steps, and a package's dev server",
      {
        'bin/dev': FOREMAN,
        'Procfile.dev': 'js: npm run dev\nweb: bin/rails s\nlive: bundle exec puma live.ru\n',
        'package.json': { scripts: { dev: 'vite' } },
      },
      ['js 5173 url', 'web 3100 url', 'live 3200 url'],
      BIN_DEV,
    ],
    [
      'a fixed first port, and the default Procfile',
      {
        'bin/dev': 'exec "overmind", "start", "-p", "4000"\n',
        Procfile: 'css: sass\nweb: bin/rails server\n',
      },
      ['web 4100 url'],
      BIN_DEV,
    ],
    [
      "a worker with the server's PORT, and a script in Ruby",
      {
        'bin/dev': FOREMAN,
        'bin/stream': '#!/usr/bin/env ruby\n',
        'Procfile.dev':
          'web: env PORT=3000 bundle exec puma\njobs: env PORT=3000 bundle exec sidekiq\nstream: PORT=4000 bin/stream\n',
      },
      ['web 3000 url', 'stream 4000 url'],
      BIN_DEV,
    ],
    [
      'a server that nothing can move has no URL',
      { 'bin/dev': FOREMAN, 'Procfile.dev': 'web: bin/rails s\napi: go run . --port 9000\n' },
      ['web 3000 url', 'api 9000'],
      BIN_DEV,
    ],
  ])('%s', (_name, files, apps, start) =>
    expect(planned({ ...RAILS, ...files })).toMatchObject({ apps, start }),
  );
});
