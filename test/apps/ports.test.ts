import { expect, test } from 'vitest';
import { portResources } from '../../src/features/ports/plan/fates.ts';
import { planned, scripts } from './planned.ts';

const ROOT = { 'package.json': scripts('turbo dev', { workspaces: ['*'] }) };
const NEST = 'await app.listen(process.env.PORT ?? 3000);\n';
const VITE_ON_3000 = 'export default { server: { port: 3000 } };\n';

test('two Next.js apps get a port each, and the URLs of each mean itself', () => {
  const { apps, value, exported } = planned({
    ...ROOT,
    '.env': 'SITE=http://localhost:3000\n',
    'docs/package.json': scripts('next dev'),
    'docs/.env': 'SELF=http://localhost:3000\n',
    'web/package.json': scripts('next dev'),
    'web/.env': 'SELF=http://localhost:3000\n',
  });
  expect(apps).toEqual(['docs 3000:docs url', 'web 3000 url']);
  expect([value('docs', 'SELF'), value('web', 'SELF'), value('.', 'SITE')]).toEqual([
    'http://localhost:<3000:docs>',
    'http://localhost:<3000>',
    'http://localhost:<3000>',
  ]);
  expect(['docs', 'web', '.'].map((place) => exported(place, 'PORT'))).toEqual([
    '<3000:docs>',
    '<3000>',
    undefined,
  ]);
  expect(exported('.', 'docs')).toBeUndefined();
});

test('Vite gives way to Nest on one port, and its URLs mean Nest unless they are made from its own PORT', () => {
  const { apps, value } = planned({
    ...ROOT,
    'client/package.json': scripts('vite'),
    'client/vite.config.js': VITE_ON_3000,
    'client/.env': 'VITE_API=http://localhost:3000\nPORT=3000\nSELF=http://localhost:${PORT}\n',
    'server/package.json': scripts('nest start --watch'),
    'server/src/main.ts': NEST,
  });
  expect(apps).toEqual(['client 3000:client url', 'server 3000 url']);
  expect(value('client', 'VITE_API')).toBe('http://localhost:<3000>');
  expect(value('client', 'SELF')).toBe('http://localhost:<3000:client>');
});

test("in one package too, and PORT is then Nest's", () => {
  const { apps, exported } = planned({
    'package.json': scripts('concurrently vite "nest start"'),
    'vite.config.js': VITE_ON_3000,
    'src/main.ts': NEST,
  });
  expect([apps, exported('.', 'PORT')]).toEqual([['vite 3000:vite url', 'nest 3000 url'], '<3000>']);
});

test("an API that reads PORT only as its front end's leaves that port to Vite", () => {
  const { apps, value } = planned({
    'package.json': scripts('concurrently vite "tsx backend/app.ts"', { dependencies: { dotenv: '16' } }),
    'vite.config.js': VITE_ON_3000,
    '.env': 'PORT=3000\nVITE_BACKEND_PORT=3001\n',
    'backend/app.ts': "import { backendPort } from '../ports';\napp.listen(backendPort);\n",
    'ports.ts':
      'export const frontendPort = process.env.PORT;\nexport const backendPort = process.env.VITE_BACKEND_PORT;\n',
  });
  expect([apps, value('.', 'PORT')]).toEqual([['vite 3000 url', 'backend 3001 url'], '<3000>']);
});

test("a PORT in the env file beside Vite is not Vite's", () => {
  const { apps, value } = planned({ 'package.json': scripts('vite'), '.env': 'PORT=4000\n' });
  expect([apps, value('.', 'PORT')]).toEqual([['vite 5173 url'], '<4000>']);
});

test.each([
  ['its default', {}, '4000'],
  ['an env file', { 'shop/.env': 'PORT=4100\n' }, '4100'],
])('PORT is not exported to Next.js and an API that has another port from %s', (_name, files, key) => {
  const { apps, exported } = planned({
    ...ROOT,
    'shop/package.json': scripts('concurrently "next dev" "node api.js"', { dependencies: { dotenv: '16' } }),
    'shop/api.js': 'app.listen(process.env.PORT || 4000);\n',
    ...files,
  });
  expect(apps).toEqual(['next 3000 url', `api ${key} url`]);
  expect(['.', 'shop', 'shop/src'].map((place) => exported(place, 'PORT'))).toEqual([
    undefined,
    undefined,
    undefined,
  ]);
});

test("Next.js gets its env file's PORT also where it asks for its usual port", () => {
  const { needs, value } = planned({
    'package.json': scripts('next dev'),
    '.env': 'PORT=3005\nSELF=http://localhost:3000\n',
  });
  expect(needs.ports.apps).toMatchObject([{ original: 3000, key: '3005' }]);
  expect(value('.', 'SELF')).toBe('http://localhost:<3005>');
});

test("the root's PORT goes to the one server that reads it", () => {
  const { apps } = planned({
    'package.json': scripts('dotenv -- turbo dev', { workspaces: ['*'] }),
    '.env': 'PORT=4100\n',
    'api/package.json': scripts('node index.js'),
    'api/index.js': NEST,
    'web/package.json': scripts('vite'),
  });
  expect(apps).toEqual(['api 4100 url', 'web 5173 url']);
});

test('a port that is shared by number stays, with no URL', () => {
  const { apps, value, facts, needs } = planned(
    {
      'package.json': scripts('vite & node api.js'),
      'api.js': 'app.listen(4000);\n',
      '.env': 'API_PORT=4000\nVITE_API=http://localhost:4000\n',
    },
    { sharedPorts: [4000] },
  );
  expect([apps, value('.', 'VITE_API')]).toEqual([['vite 5173 url'], 'http://localhost:4000']);
  const shared = portResources(facts, needs).flatMap(({ fate }) => fate.notice ?? []);
  expect(shared).toEqual(expect.arrayContaining([{ kind: 'configured', subject: 'VITE_API' }]));
});

test("without the redirect, Vite beside an API has no URL, and no edit that would give it the API's port", () => {
  const { apps, facts } = planned(
    { 'package.json': scripts('vite & node api.js'), 'api.js': NEST },
    { redirect: false },
  );
  expect(apps).toEqual(['vite 5173', 'api 3000 url']);
  expect(facts.apps.map(({ edit }) => edit)).toEqual([undefined, undefined]);
});

test("an API that reads the front end's PORT listens on its own variable", () => {
  const { apps } = planned({
    'package.json': scripts({
      dev: 'concurrently vite yarn:start:api',
      'start:api': 'nodemon --exec yarn ts backend/app.ts',
      ts: 'ts-node --files',
    }),
    'vite.config.js': VITE_ON_3000,
    'backend/app.ts':
      'const [front, own] = [process.env.PORT, process.env.BACKEND_PORT];\napp.listen(own);\n',
    '.env': 'PORT=3000\nBACKEND_PORT=3001\n',
  });
  expect(apps).toEqual(['vite 3000 url', 'api 3001 url']);
});
