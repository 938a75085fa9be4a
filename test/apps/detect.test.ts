import { describe, expect, test } from 'vitest';
import { planned, scripts } from './planned.ts';

const API = 'app.listen(process.env.PORT || 4000);\n';

describe('several apps in one package', () => {
  const parts = {
    'dev:web': 'vite',
    'dev:api': 'tsx watch server/index.ts',
    'dev:types': 'tsc -w',
    gen: 'node gen.js',
  };

  test.each([
    'concurrently -k -c red,blue "npm run dev:web" "npm run dev:api"',
    'concurrently -n web,api vite "nodemon --watch server --exec \'ts-node server/index.ts\'"',
    'cross-env NODE_ENV=development concurrently npm:dev:web yarn:dev:api',
    'concurrently "pnpm:dev:*(!types)"',
    'run-p -l dev:*',
    'npm-run-all gen --parallel dev:web dev:api',
    'npm run gen && (pnpm dev:web & yarn dev:api) 2>&1 > log',
    'dotenv -e .env.shared -- npx concurrently "bun run dev:web" "npm  run -s dev:api"',
    'pnpm run "/^dev:/"',
  ])('%s', (dev) => {
    const project = planned({
      'package.json': scripts({ dev, ...parts }, { dependencies: { express: '5' } }),
      'server/index.ts': API,
      'gen.js': '',
    });
    expect(project.apps).toEqual(['web 5173 url', 'api 4000 url']);
    expect(project.start).toEqual(['wt-env run -- npm run dev']);
    expect(project.facts.apps.map((app) => app.portArguments)).toEqual([undefined, undefined]);
    expect(project.exported('.', 'PORT')).toBe('<4000>');
  });

  test('a script that changes directory starts an app of that directory', () => {
    const { apps, exported } = planned({
      'package.json': scripts('cd web && vite & cd api && node .'),
      'api/index.js': API,
      'api/.env': 'PORT=4100\n',
    });
    expect(apps).toEqual(['web 5173 url', 'api 4100 url']);
    expect(exported('.', 'PORT')).toBeUndefined();
  });

  test('scripts that run each other, and odd manifests, end', () => {
    const { apps } = planned({
      'package.json': scripts({ dev: 'npm run a -- x & vite "', a: 'pnpm dev y & pnpm a z', b: 5 }),
      'other/package.json': '{',
      'third/package.json': { scripts: null, workspaces: 5 },
    });
    expect(apps).toEqual(['vite 5173 url']);
  });
});

describe('a workspace', () => {
  const workspace = (dev) => ({
    'package.json': scripts(dev ?? {}, { workspaces: ['apps/*', 'packages/**', '!apps/old'] }),
    'apps/api/package.json': scripts('node --watch dist/index.js', { name: '@shop/api' }),
    'apps/api/src/index.ts': "import './http/server.js';\n",
    'apps/api/src/http/server.ts': 'server.listen(4000);\n',
    'apps/old/package.json': scripts('astro dev'),
    'apps/web/package.json': scripts(
      { dev: 'pnpm with-env next dev', 'with-env': 'dotenv -e ../../.env --' },
      { name: '@shop/web', dependencies: { '@shop/api': '*' } },
    ),
    'packages/ui/package.json': scripts('node build.js --watch', { name: '@shop/ui' }),
    'packages/ui/build.js': 'build();\n',
  });

  test.each([
    ['turbo dev', ['4000', '3000']],
    ['turbo watch dev --continue', ['4000', '3000']],
    ['npm run build && turbo run dev --filter=@shop/web', ['3000']],
    ['turbo run dev -F @shop/web...', ['3000', '4000']],
    ["turbo run dev --filter '!./apps/web'", ['4000']],
    ['turbo run @shop/api#dev', ['4000']],
    ['pnpm -r --parallel dev', ['4000', '3000']],
    ['pnpm --filter web run dev', ['3000']],
    ['pnpm -C apps/web dev', ['3000']],
    ['npm run dev -w apps/web', ['3000']],
    ['npm run dev --workspaces', ['4000']],
    ['yarn workspace @shop/web dev', ['3000']],
    ['yarn workspaces foreach -Api run dev', ['4000', '3000']],
    ["bun run --filter '*' dev", ['4000', '3000']],
    ['lerna run dev --ignore @shop/api', ['3000']],
    ['./start-everything.sh', []],
  ])('%s: only what it starts has a URL', (dev, keys) => {
    const { served, start, apps } = planned(workspace(dev));
    expect(served).toEqual(keys);
    expect(start).toEqual(['wt-env run -- npm run dev']);
    expect(apps.map((app) => app.replace(' url', '')).sort()).toEqual(['api 4000', 'old 4321', 'web 3000']);
  });

  test("pnpm's own list of packages counts, with CRLF and comments", () => {
    const yaml = "\uFEFFpackages:\r\n  # ours\r\n  - 'apps/{web,old}' # two\r\ncatalog:\r\n  apps/api: 1\r\n";
    const files = { ...workspace('pnpm -r dev'), 'pnpm-workspace.yaml': yaml, 'pnpm-lock.yaml': '' };
    expect(planned(files)).toMatchObject({ served: ['4321', '3000'], start: ['wt-env run -- pnpm run dev'] });
  });

  test.each([
    ['with no root script', undefined, {}],
    ['with a root script that only builds', 'tsc -b -w', {}],
    ['without the redirect', 'turbo dev', { redirect: false }],
  ])('%s, each app has its own command', (_name, dev, config) => {
    expect(planned(workspace(dev), config).start.sort()).toEqual(
      ['api', 'old', 'web'].map((name) => `cd apps/${name} && wt-env run -- npm run dev`),
    );
  });

  test("Nx's executors, commands and inferred targets", () => {
    const project = (name, serve) => ({
      name,
      targets: { serve, build: { options: { main: `apps/${name}/main.ts` } } },
    });
    const files = {
      'nx.json': {},
      'package.json': scripts('nx run-many -t serve --exclude admin'),
      'apps/admin/project.json': project('admin', { executor: '@nx/next:server' }),
      'apps/api/project.json': project('api', { executor: '@nx/js:node' }),
      'apps/api/main.ts': API,
      'apps/docs/project.json': project('docs', { command: 'astro dev', options: { cwd: '{projectRoot}' } }),
      'apps/web/project.json': { name: 'web' },
      'apps/web/index.html': '',
      'apps/web/vite.config.ts': 'export default { server: { port: 4300 } };',
      'libs/ui/project.json': { name: 'ui' },
      'libs/ui/vite.config.ts': '',
    };
    expect(planned(files).apps).toEqual(['api 4000 url', 'docs 4321 url', 'web 4300 url', 'admin 4200']);
    expect(planned({ ...files, 'package.json': {} }).start).toContain(
      'cd apps/api && wt-env run -- npx nx serve api',
    );
  });
});

describe("a Node script's port", () => {
  const express = { dependencies: { express: '5' } };

  test.each([
    ['nothing that serves', 'node cli.js', { 'cli.js': 'console.log(process.env.DB_PORT || 5432);' }, []],
    ['a listen only in a test', 'node cli.js', { 'cli.js': '', 'test/a.js': 'x.listen(4000)' }, []],
    ["another program's port", 'lt --port 4000', {}, []],
    ['a step after the server', 'node api.js; docker compose down', { 'api.js': API }, ['api 4000 url']],
    [
      'a watcher beside Vite',
      'vite & node icons.js',
      { 'icons.js': '', '.env': 'PORT=4100' },
      ['vite 5173 url'],
    ],
    ['an argument', 'node cli.js --port 4100', { 'cli.js': '' }, ['cli 4100 url']],
    ['a variable in the script', 'cross-env PORT=4100 node api.js', { 'api.js': API }, ['api 4100 url']],
    ['an env file', 'node cli.js', { 'cli.js': '', '.env': 'PORT=4100' }, ['cli 4100 url']],
    [
      'a file that it loads',
      'node --env-file=env/.env api.js',
      { 'api.js': API, 'env/.env': 'PORT=4100' },
      ['api 4100 url'],
    ],
    [
      'a listen that no import leads to',
      'node api.js',
      { 'api.js': '', 'lib/a.js': 'x.listen(4100)' },
      ['api 4100 url'],
    ],
    [
      'a default in a config module',
      'node api.js',
      {
        'api.js': "app.listen(require('./config').port)",
        'config.js': 'exports.port = process.env.API_PORT ?? 4100',
      },
      ['api 4100 url'],
    ],
    [
      'Nest',
      'nest start --watch',
      { 'src/main.ts': 'await app.listen(process.env.PORT ?? 3100);' },
      ['nest 3100 url'],
    ],
    ['Bun', 'bun --hot api.ts', { 'api.ts': 'Bun.serve({ port: 4100, fetch })' }, ['api 4100 url']],
    [
      'Deno, which is not redirected',
      'deno run -A api.ts',
      { 'api.ts': 'Deno.serve({ port: 4100 })' },
      ['api 4100'],
    ],
  ])('%s', (_name, dev, files, apps) => {
    const project = planned({ 'package.json': scripts(dev), ...files });
    expect(project.apps).toEqual(apps);
    expect(project.served).toHaveLength(apps.filter((app) => app.endsWith('url')).length);
  });

  test('a server whose port cannot be read gets PORT, and no URL', () => {
    const { apps, exported } = planned({ 'package.json': scripts('node api.js', express), 'api.js': '' });
    expect([apps, exported('.', 'PORT')]).toEqual([['api 3000'], '<3000>']);
  });

  test("an app's further listens move too, so that env files follow", () => {
    const { value, needs } = planned({
      'package.json': scripts('node api.js'),
      'api.js': API,
      'sockets.js': 'server.listen(4001);',
      '.env': 'WS_URL=ws://localhost:4001\n',
    });
    expect(value('.', 'WS_URL')).toBe('ws://localhost:<4001>');
    expect([...needs.ports.names.keys()]).toEqual(['api:4001']);
  });
});

test.each([
  ['vite dev', 'vite.config.ts', 'const PORT = 3100;\nexport default { server: { port: PORT } }', '3100'],
  [
    'vite',
    'vite.config.ts',
    'const port = 3100\nexport default { server: { proxy: { a: { port: 1234 } }, port, } }',
    '3100',
  ],
  [
    'vite',
    'vite.config.ts',
    'export default { server: {\n// port: 1234,\nport: parseInt(process.env.WEB_PORT, 10) || 3100 } }',
    '3100',
  ],
  ['vite -c other.ts', 'other.ts', 'export default { server: { port: 3100 } }', '3100'],
  ['PORT=3100 vite', 'none', '', '5173'],
  [
    'vite build && vite preview',
    'vite.config.js',
    'export default { server: { port: 1234 }, preview: { port: 3100 } }',
    '3100',
  ],
  ['webpack serve', 'webpack.config.js', 'module.exports = { devServer: { port: 3100 } }', '3100'],
  [
    'ng serve',
    'angular.json',
    '{ "build": { "options": {} }, "serve": { "options": { "port": 3100 } } }',
    '3100',
  ],
  ['nuxt dev', 'nuxt.config.ts', 'export default { devServer: { port: 3100 } }', '3100'],
  ['node node_modules/next/dist/bin/next dev', 'none', '', '3000'],
  ['docusaurus start --port 3100', 'none', '', '3100'],
  ['expo start', 'none', '', '8081'],
])('the port of %s, with %s', (dev, file, text, key) => {
  expect(planned({ 'package.json': scripts(dev), [file]: text }).served).toEqual([key]);
});

test("Storybook's port and Vite's others are planned, though the dev script does not serve them", () => {
  const { apps, needs } = planned({
    'package.json': scripts({ dev: 'vite', storybook: 'storybook dev -p 6007' }),
    'vite.config.js': 'export default { server: { hmr: { port: 24000 } }, preview: { port: 4100 } }',
  });
  expect(apps).toEqual(['vite 5173 url', 'storybook 6007']);
  expect(needs.ports.moved).toEqual([5173, 6007, 24000, 4100]);
});

test("another language's server keeps its own command beside the root script", () => {
  const { apps, start } = planned({ 'package.json': scripts('vite'), artisan: '' });
  expect(apps).toEqual(['laravel 8000 url', 'vite 5173 url']);
  expect(start).toEqual(['wt-env run -- npm run dev', 'wt-env run -- php artisan serve']);
});

test.each([
  ['next dev --experimental-https', '', true],
  ['vite', 'export default { server: { https: { key, cert } } }', true],
  ['vite', 'export default { plugins: [react(), basicSsl()] }', true],
  ['vite', 'export default { plugins: [isCi && basicSsl()], server: { https: false } }', false],
])('whether %s serves HTTPS with %j', (dev, config, isHttps) => {
  const [app] = planned({ 'package.json': scripts(dev), 'vite.config.js': config }).facts.apps;
  expect(app.isHttps).toBe(isHttps);
});

test("a dependency's program is redirected, so the root script can start it", () => {
  const { start, apps } = planned({
    'package.json': scripts('turbo dev', { workspaces: ['*'] }),
    'cms/package.json': scripts({ dev: 'strapi develop' }, { dependencies: { '@strapi/strapi': '5' } }),
    'cms/.env': 'PORT=1337\n',
  });
  expect([start, apps]).toEqual([['wt-env run -- npm run dev'], ['cms 1337 url']]);
});
