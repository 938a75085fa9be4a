import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findProgram, lacks } from '../support/programs.ts';
import { tempRepo } from '../support/sandbox.ts';
import { fixedPorts, lacksWeb, linkWebPackages, textAt } from '../support/web.ts';
import { output, portsOf, project, serve } from './support.ts';

const IGNORED = { '.gitignore': '.env*\nnode_modules\n.next\n.turbo\ntest-results\n' };
const NAME =
  "require('node:path').basename(require('node:child_process').execSync('git rev-parse --show-toplevel').toString().trim())";

describe.skipIf(lacksWeb())('beside the main checkout', () => {
  test('turbo runs Next.js, Vite and an API, each on its own port and dialling its own neighbours', async () => {
    const [web, spa, api] = await fixedPorts(3);
    const app = (name, dev) => ({ [`apps/${name}/package.json`]: { name, scripts: { dev } } });
    const repo = tempRepo({
      ...IGNORED,
      'worktree.env.yaml': { install: false },
      'package.json': {
        name: 'shop',
        packageManager: 'npm@10.0.0',
        workspaces: ['apps/*'],
        scripts: { dev: 'turbo run dev' },
      },
      'turbo.json': { tasks: { dev: { cache: false, persistent: true } } },
      ...app('web', `next dev -p ${web}`),
      'apps/web/pages/api/who.js': `export default async (_, response) => response.send('web of ' + await (await fetch('http://localhost:${api}')).text());`,
      ...app('spa', 'vite'),
      'apps/spa/vite.config.mjs': `export default { server: { port: ${spa}, strictPort: true, proxy: { '/api': 'http://localhost:${api}' } } };`,
      ...app('api', 'node index.js'),
      'apps/api/index.js': "require('./listen.js');",
      'apps/api/listen.js': `require('node:http').createServer((_, response) => response.end(${NAME})).listen(${api});`,
    });
    const main = linkWebPackages(repo).start('npm', ['run', 'dev']);
    const tree = linkWebPackages(repo.addWorktree('login'));
    const { worktree, start } = await tree.json(['up']);
    expect(start).toEqual(['wt-env run -- npm run dev']);
    expect(await textAt(`http://localhost:${spa}/api`, main)).toBe('shop');

    const started = tree.start('sh', ['-c', start[0]]);
    const urlOf = (name) => `http://localhost:${worktree.ports[name]}`;
    expect(worktree.urls.toSorted()).toEqual(['web', 'spa', 'api'].map(urlOf).sort());
    expect(await textAt(urlOf('api'), started)).toBe('login');
    expect(await textAt(`${urlOf('spa')}/api`, started)).toBe('login');
    expect(await textAt(`${urlOf('web')}/api/who`, started)).toBe('web of login');
  });

  test.each([
    [
      'in middleware mode',
      (
        port,
        hmr,
      ) => `const vite = await createServer({ server: { middlewareMode: true, hmr: { port: ${hmr} } } });
      http.createServer(vite.middlewares).listen(${port}, function () { console.log('on', this.address().port); });`,
    ],
    [
      "behind middleware that sends the headers first, as Express's compression does,",
      (
        port,
        hmr,
      ) => `const vite = await createServer({ server: { middlewareMode: true, hmr: { port: ${hmr} } } });
      http.createServer((request, response) => {
        const { end } = response;
        response.end = (body) => end.call(response.writeHead(200), body);
        vite.middlewares(request, response);
      }).listen(${port}, function () { console.log('on', this.address().port); });`,
    ],
    [
      'with a port of its own for it',
      (
        port,
        hmr,
      ) => `const vite = await (await createServer({ server: { port: ${port}, hmr: { port: ${hmr} } } })).listen();
      console.log('on', vite.httpServer.address().port);`,
    ],
  ])("the page of a Vite %s dials the worktree's hot reload", async (_title, code) => {
    const [port, hmr] = await fixedPorts(2);
    const repo = project({
      ...IGNORED,
      'index.html': '',
      'dev.mjs': `import http from 'node:http';\nimport { createServer } from 'vite';\n${code(`${port - 1} + 1`, `${hmr - 1} + 1`)}`,
    });
    await serve(linkWebPackages(repo), ['node', 'dev.mjs']);
    const server = await serve(linkWebPackages(await repo.provision('login')), ['node', 'dev.mjs']);
    const own = (await portsOf(repo))[`port:${hmr}`];
    const client = await textAt(`http://localhost:${server.port}/@vite/client`);
    expect(client).toContain(`const hmrPort = ${own};`);
    expect(client).not.toContain(`:${hmr}`);
    expect((await fetch(`http://localhost:${own}`)).status).toBe(426);
  });

  test.each([
    ['storybook', 'dev -p PORT --ci', 'dev -p MOVED --ci'],
    ['react-native', 'start --port=PORT', 'start --port=MOVED'],
    ['storybook', 'build -p PORT', 'build -p PORT'],
  ])('%s %s is told its port', async (name, args, expected) => {
    const [port] = await fixedPorts(1);
    const repo = project();
    const tree = (await repo.provision('login')).write({
      [`node_modules/${name}/cli.js`]: "console.log(process.argv.slice(2).join(' '));",
    });
    const given = await output(tree, [
      'node',
      `node_modules/${name}/cli.js`,
      ...args.replace('PORT', port).split(' '),
    ]);
    expect(given).toBe(
      expected.replace('PORT', port).replace('MOVED', (await portsOf(repo))[`port:${port}`]),
    );
  });
});

describe.skipIf(lacksWeb() || lacks(findProgram('chromium'), 'Chromium'))('browser tests', () => {
  const SHOP = `let rows = 3;
    require('node:http').createServer((request, response) => {
      if (request.url === '/reset') rows = 0;
      response.setHeader('content-type', 'text/html').setHeader('access-control-allow-origin', '*');
      response.end(require('node:path').basename(__dirname) + ' ' + rows);
    }).listen(Number(process.argv[2]), function () { console.log('on', this.address().port); });`;

  test("Playwright with a literal baseURL resets the worktree's data, and a browser that cannot follow does not start", async () => {
    const [port, api] = await fixedPorts(2);
    const launchOptions = {
      executablePath: findProgram('chromium'),
      args: ['--disable-quic', '--host-resolver-rules=MAP * ~NOTFOUND'],
    };
    const config = {
      use: { baseURL: `http://localhost:${port}` },
      webServer: {
        command: `node server.js ${port}`,
        url: `http://localhost:${port}`,
        reuseExistingServer: true,
      },
      projects: [
        { name: 'chromium', use: { launchOptions } },
        {
          name: 'firefox',
          use: { browserName: 'firefox', launchOptions: { executablePath: findProgram('false') } },
        },
      ],
    };
    const repo = project({
      ...IGNORED,
      'server.js': SHOP,
      'playwright.config.js': `module.exports = ${JSON.stringify(config, null, 2)};`,
      'reset.spec.js': `const { test, expect } = require('@playwright/test');
        test('resets', async ({ page, request }) => {
          expect(await (await request.get('/')).text()).toBe('login 3');
          await page.goto('/');
          const post = (url) => page.evaluate((url) => fetch(url, { method: 'POST' }).then((response) => response.text(), () => 'refused'), url);
          expect(await post('/reset')).toBe('login 0');
          expect(await post('http://127.0.0.1:${port}/')).toBe('login 0');
          expect(await post('http://localhost:' + ${api} + '/reset')).toBe('refused');
        });`,
    });
    for (const fixed of [port, api]) await serve(repo, ['node', 'server.js', String(fixed)]);
    const tree = linkWebPackages(await repo.provision('login'));
    const playwright = (name) =>
      tree.wt(['run', '--', 'node_modules/.bin/playwright', 'test', '--timeout=120000', `--project=${name}`]);
    const chromium = await playwright('chromium');
    expect(chromium.status, chromium.stdout + chromium.stderr).toBe(0);
    expect(await playwright('firefox')).toMatchObject({
      status: 1,
      stdout: expect.stringMatching(/did not start Firefox.*playwright\.config\.js:\d+/),
    });
    for (const fixed of [port, api]) expect(await textAt(`http://localhost:${fixed}`)).toBe('shop 3');
  });

  test("Cypress is given the worktree's URL, and does not start while a spec names a fixed one", async () => {
    const [port] = await fixedPorts(1);
    const repo = project({
      ...IGNORED,
      'cypress.config.js': `module.exports = { e2e: { baseUrl: 'http://localhost:${port}' } };`,
    });
    await serve(repo, ['node', 'server.js', String(port)]);
    const cli = 'node_modules/cypress/bin/cypress';
    const tree = (await repo.provision('login')).write({
      [cli]: 'console.log(process.env.CYPRESS_BASE_URL);',
    });
    const given = await output(tree, ['node', cli, 'run']);
    expect(given).toBe(`http://localhost:${(await serve(tree, ['node', 'server.js', String(port)])).port}`);

    await tree
      .commit({ 'cypress/e2e/reset.cy.js': `cy.request('POST', 'http://localhost:${port}/reset');` })
      .ok(['up']);
    expect(await tree.wt(['run', '--', 'node', cli, 'run'])).toMatchObject({
      status: 1,
      stdout: '',
      stderr: expect.stringContaining(join('cypress/e2e', 'reset.cy.js:1')),
    });
  });
});
