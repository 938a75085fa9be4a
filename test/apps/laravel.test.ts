import { expect, test } from 'vitest';
import { portResources } from '../../src/features/ports/plan/fates.ts';
import { planned, scripts } from './planned.ts';

const sail = (port) => `services:
  proxy:
    ports: ['81:80']
  laravel.test: # the app
    image: sail-8.4/app
    ports:
      # - '82:80'
      - ${port}
      - '\${VITE_PORT:-5173}:\${VITE_PORT:-5173}'
    environment:
      LARAVEL_SAIL: 1
`;
const project = (
  files,
  dev = 'npx concurrently "php artisan serve" "php artisan queue:listen" "npm run dev"',
) =>
  planned({
    artisan: '',
    'package.json': scripts('vite'),
    'composer.json': scripts({ dev: [dev] }),
    '.env': '',
    ...files,
  });

test.each([
  [sail("'${APP_PORT:-80}:80'"), 'DB_HOST=mysql', 80, 5173],
  [
    `\uFEFF${sail('"${APP_PORT:-80}:80"').replaceAll('\n', '\r\n')}`,
    'APP_PORT=8080\nVITE_PORT=5174',
    8080,
    5174,
  ],
  [sail('127.0.0.1:8088:80'), 'DB_CONNECTION=sqlite\nDB_HOST=127.0.0.1', 8088, 5173],
])("Sail's ports and commands, %#", (compose, dotEnv, port, vitePort) => {
  const { apps, start, value } = project({
    'compose.yaml': compose,
    '.env': `APP_URL=http://localhost:${port}\n${dotEnv}`,
  });
  expect(apps).toEqual([`laravel ${port} url`, `vite ${vitePort} url`]);
  expect(start).toEqual([
    'wt-env run -- ./vendor/bin/sail up',
    'wt-env run -- ./vendor/bin/sail npm run dev',
  ]);
  expect(['APP_URL', 'APP_PORT', 'VITE_PORT'].map((name) => value('.', name))).toEqual([
    `http://localhost:<${port}>`,
    `<${port}>`,
    `<${vitePort}>`,
  ]);
});

test("Composer's dev script starts it, also where Sail's file is there but the database is on the host", () => {
  const { apps, start } = project({ 'compose.yaml': sail('80:80'), '.env': 'DB_HOST=127.0.0.1' });
  expect([apps, start]).toEqual([['laravel 8000 url', 'vite 5173 url'], ['wt-env run -- composer run dev']]);
});

test.each([
  ['php artisan serve', ['npm run dev', 'composer run dev']],
  ['php artisan serve --port=8000', ['npm run dev', 'php artisan serve']],
])('what the dev script `%s` does not start, or not on its port, has its own command', (dev, commands) => {
  expect(project({}, dev).start).toEqual(commands.map((command) => `wt-env run -- ${command}`));
});

test.each([
  ['APP_URL=http://localhost\nMAIL_MAILER=log\nCACHE_STORE=database', []],
  [
    'APP_URL=http://localhost:81\nMAIL_MAILER=smtp\nCACHE_STORE=memcached',
    ['APP_URL', 'MEMCACHED_HOST', 'MAIL_PORT'],
  ],
])('only a server that the app uses is called shared: %j', (drivers, names) => {
  const { facts, needs } = project({ '.env': `${drivers}\nMEMCACHED_HOST=127.0.0.1\nMAIL_PORT=2525\n` });
  const shared = portResources(facts, needs).filter(({ fate }) => fate.is === 'shared');
  expect(shared.map(({ name }) => name)).toEqual(names);
});
