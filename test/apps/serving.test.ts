import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { lacks } from '../support/programs.ts';
import { tempRepo } from '../support/sandbox.ts';
import { fixedPorts, lacksWeb, linkWebPackages, textAt } from '../support/web.ts';
import { scripts } from './planned.ts';

const PNPM =
  process.env.WT_ENV_TEST_MANAGERS && join(process.env.WT_ENV_TEST_MANAGERS, 'pnpm/node_modules/.bin');
const lacksPnpm = () =>
  lacks(Boolean(PNPM), 'the package managers that .ci/run puts in WT_ENV_TEST_MANAGERS');

const COMMON = { '.gitignore': '.env*\nnode_modules\n.next\n', 'worktree.env.yaml': { install: false } };
const api = (port) =>
  `require('node:http').createServer((_, response) => response.end(process.cwd())).listen(process.env.PORT ?? ${port});`;
const viteConfig = (port, target) =>
  `const port = ${port};\nexport default { server: { port, proxy: { '/api': 'http://localhost:${target}' } } };`;

/** Types the printed start command in a new worktree. */
async function startWorktree(repo) {
  const tree = linkWebPackages(repo.addWorktree('login'));
  const { worktree, start, warnings } = await tree.json(['up']);
  expect([start, warnings]).toEqual([[expect.stringMatching(/^wt-env run -- p?npm run dev$/)], []]);
  const started = tree.start('sh', ['-c', start[0]]);
  const urlOf = (name) => `http://localhost:${worktree.ports[name]}`;
  return { tree, urls: worktree.urls, urlOf, text: (name, path = '') => textAt(urlOf(name) + path, started) };
}

describe.skipIf(lacksWeb())("beside the main checkout's servers, the printed URLs answer", () => {
  test.each([
    ['concurrently over Vite and an API', 'concurrently npm:dev:web "npm run dev:api"', false],
    ['run-p over Vite and an API that both ask for one port', 'run-p dev:*', true],
  ])('%s', async (_name, dev, isOnePort) => {
    const [port, other] = await fixedPorts(2);
    const repo = tempRepo({
      ...COMMON,
      'package.json': scripts({ dev, 'dev:web': 'vite', 'dev:api': 'node server.js' }),
      'vite.config.mjs': viteConfig(isOnePort ? port : other, port),
      'server.js': api(port),
    });
    await textAt(`http://localhost:${port}`, repo.start('node', ['server.js']));
    if (!isOnePort)
      await textAt(`http://localhost:${other}/api`, linkWebPackages(repo).start('npm', ['run', 'dev:web']));

    const { tree, urls, urlOf, text } = await startWorktree(repo);
    expect(urls).toEqual([urlOf('web'), urlOf('api')]);
    expect(await text('api')).toBe(tree.path);
    expect(await text('web', '/@vite/client')).toContain('[vite]');
    expect(await text('web', '/api')).toBe(tree.path);
    expect((await tree.ok(['up'])).stderr).toContain(
      `  url        ${urlOf('web')}  web\n             ${urlOf('api')}  api\n  start  `,
    );
  });

  test.skipIf(lacksPnpm())('pnpm -r over two Next.js apps on one port, Vite and an API', async () => {
    const [next, spa, port] = await fixedPorts(3);
    const nextApp = (name) => ({
      [`apps/${name}/package.json`]: scripts(`next dev -p ${next}`, { name }),
      [`apps/${name}/pages/api/who.js`]:
        'export default (_, response) => response.json([process.cwd(), process.env.SELF]);',
    });
    const repo = tempRepo(
      {
        ...COMMON,
        'package.json': scripts('pnpm -r --parallel dev'),
        'pnpm-workspace.yaml': 'packages:\n  - apps/*\n',
        'pnpm-lock.yaml': '',
        ...nextApp('web'),
        ...nextApp('docs'),
        'apps/spa/package.json': scripts('vite'),
        'apps/spa/vite.config.mjs': viteConfig(spa, port),
        'apps/api/package.json': scripts('node index.js'),
        'apps/api/index.js': api(port),
      },
      {
        'apps/web/.env': `SELF=http://localhost:${next}\n`,
        'apps/docs/.env': `SELF=http://localhost:${next}\n`,
      },
    );
    repo.sandbox.env.PATH += `:${PNPM}`;
    for (const PORT of [next, spa, port])
      await textAt(`http://localhost:${PORT}`, repo.start('node', ['apps/api/index.js'], { env: { PORT } }));

    const { tree, urls, urlOf, text } = await startWorktree(repo);
    expect(urls).toEqual(['api', 'docs', 'spa', 'web'].map(urlOf));
    expect(await text('spa', '/api')).toBe(tree.file('apps/api'));
    for (const name of ['web', 'docs'])
      expect(JSON.parse(await text(name, '/api/who'))).toEqual([tree.file(`apps/${name}`), urlOf(name)]);
  });
});

test('a project with no server gets no URL, but still PORT', async () => {
  const tree = tempRepo({ 'package.json': scripts('node cli.js'), 'cli.js': '' }).addWorktree('login');
  expect((await tree.ok(['up'])).stderr).not.toMatch(/url|localhost/);
  const { worktree } = await tree.json(['status']);
  expect(worktree).toMatchObject({ urls: [], ports: { PORT: Number(tree.values('.env.worktree').PORT) } });
});

test('without the redirect, the summary says why a server has no URL', async () => {
  const files = {
    'package.json': scripts('vite & node api.js'),
    'api.js': api(4000),
    'worktree.env.yaml': { redirect: false },
  };
  const { worktree, warnings } = await tempRepo(files).addWorktree('login').json(['up']);
  expect(worktree.urls).toEqual([`http://localhost:${worktree.ports.api}`]);
  expect(warnings).toEqual([{ kind: 'port-unmoved', subject: 'vite', detail: '5173' }]);
});
