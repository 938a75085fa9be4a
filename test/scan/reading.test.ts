import { describe, expect, test } from 'vitest';
import { isScanned } from '../../src/features/scan/look/file-kinds.ts';
import { scanText } from '../../src/features/scan/look/read-file.ts';
import { startWitness } from './support.ts';

const { port } = await startWitness();
const HOST = `localhost:${port}`;

/** In the text, `URL` is a local URL, `HOST` its host and port, and `NNNN` the port. */
function scan(file, text) {
  const facts = { listens: [], addresses: [], cuts: [] };
  const filled = text.replace(/(?<![\w.])URL\b(?!\()/g, 'http://HOST').replace(/\bHOST\b/g, HOST);
  scanText(filled.replaceAll('NNNN', String(port)), file, facts);
  return facts;
}

const said = (file, text) =>
  scan(file, text)
    .addresses.map(({ usedBy, variable, database }) => [usedBy, variable, database].filter(Boolean).join(' '))
    .join(', ');

describe('who connects to an address', () => {
  test.each([
    ['src/api.ts', "fetch('URL/items')", 'app'],
    ['src/api.ts', "console.log(await fetch('URL/items'))", 'app'],
    ['src/api.ts', "new WebSocket('ws://127.0.0.1:NNNN')", 'app'],
    ['src/api.ts', 'const port = NNNN;\nfetch(`http://localhost:${port}/items`)', 'app'],
    ['src/api.ts', "const PORT = NNNN;\nfetch('http://[::1]:' + PORT)", 'app'],
    ['src/api.ts', "const glob = '**/*';\nfetch('URL');\nconst end = '*/';", 'app'],
    ['src/App.vue', '<template><a href="URL">Admin</a></template>', 'app'],
    ['src/app/app.config.ts', "export const api = 'URL';", 'app'],
    ['src/scripts/main.js', "fetch('URL')", 'app'],
    ['index.html', '<script src="//HOST/embed.js"></script>', 'app'],
    ['vite.config.ts', "export default { server: { proxy: { '/api': 'URL' } } }", 'node'],
    ['vite.config.ts', "proxy: { '/api': { changeOrigin: true, target: 'URL' } }", 'node'],
    ['vite.config.ts', "export default {\n define: {\n  API: JSON.stringify('URL'),\n },\n}", 'app'],
    [
      'next.config.js',
      "module.exports = { env: { api: 'URL' }, rewrites: () => [{ destination: 'URL' }] }",
      'app, node',
    ],
    ['webpack.config.js', 'new webpack.DefinePlugin({\n API: \'"URL"\' })', 'app'],
    ['scripts/seed.mjs', "const api = 'URL';", 'node'],
    ['scripts/seed.mjs', "execSync('curl -X POST URL/reset')", 'other'],
    ['api/server.js', "const API = 'URL';\nawait fetch(`${API}/items`);", 'node'],
    ['api/index.js', "import http from 'node:http';\nfetch('URL');\nres.redirect('URL');", 'node, app'],
    ['api/server.js', "app.use(cors({ origin: 'URL' }))", 'app'],
    ['src/api.test.ts', "expect(await fetch('URL'))", 'node'],
    ['playwright.config.ts', "export default { use: { baseURL: 'URL' } }", 'browser-test'],
    ['e2e/a.spec.ts', "import { test } from '@playwright/test';\npage.goto('URL')", 'browser-test'],
    ['e2e/a.spec.ts', "import 'selenium-webdriver';\ndriver.get('URL')", 'app'],
    ['cypress/e2e/a.cy.ts', "cy.request('POST', 'URL/reset')", 'cypress'],
    [
      'cypress.config.ts',
      "{ env: { api: 'URL' }, e2e: { baseUrl: 'URL' } }",
      'cypress, cypress CYPRESS_BASE_URL',
    ],
    ['package.json', '{"scripts": {"a": "wait-on URL && curl -X POST URL/reset"}}', 'node, other'],
    ['package.json', '{"scripts": {"a": "echo \\"${X}\\"", "b": "VITE_API=URL vite"}}', 'app'],
    ['package.json', '{"scripts": {"a": "cypress run --config baseUrl=URL"}}', 'cypress'],
    ['package.json', '{"homepage": "URL", "proxy": "URL"}', 'node'],
    ['scripts/reset.sh', 'echo resetting && curl HOST/reset', 'other'],
    ['scripts/reset.sh', 'echo "API=URL" >> .env', 'other'],
    ['scripts/reset.sh', 'echo "$(curl URL)"', 'other'],
    ['Makefile', 'reset:\n\tcurl URL/reset', 'other'],
    ['client.py', 'requests.get(f"URL/items/{id}")', 'node'],
    ['main.go', 'conn, err := grpc.Dial("HOST")', 'other'],
    ['config/app.yml', 'api:\n  url: URL', 'other'],
    ['client.unheard', 'get "URL"\nupstream HOST', 'other, other'],
  ])('%s: %s', (file, text, expected) => expect(said(file, text)).toBe(expected));
});

describe('what nothing connects to', () => {
  test.each([
    ['src/a.ts', '// see URL\n/* or\n URL */ const a = 1; // URL'],
    ['src/a.ts', "console.log(\n  chalk.green('URL'),\n)"],
    ['src/a.ts', "const banner = 'Now running at URL';"],
    ['src/a.ts', "if (origin === 'URL') return new URL(req.url, 'URL');"],
    [
      'src/a.ts',
      "const base = 'http://localhost', other = 'http://notlocalhost:NNNN', far = 'http://localhost.invalid:NNNN';",
    ],
    ['src/a.ts', 'fetch(`http://localhost:${process.env.PORT}`)'],
    ['src/a.tsx', '<input placeholder="URL" />'],
    ['index.html', '<!-- <script src="URL"></script> -->'],
    ['cypress/e2e/a.cy.ts', "cy.intercept('URL/**'); cy.url().should('equal', 'URL')"],
    ['run.sh', '# curl URL\necho "URL" >&2\ngunicorn -b HOST app\ndocker run -p 127.0.0.1:NNNN:80 web'],
    ['run.sh', 'cat <<EOF \nOpen URL\nEOF'],
    ['a.py', 'def f():\n    """\n    URL\n    """\n    print("URL")  # URL'],
    ['main.go', 'http.ListenAndServe("HOST", nil)\nx := "0.0.0.0:NNNN"'],
    ['puma.rb', 'bind "tcp://127.0.0.1:NNNN"'],
    ['src/a.ts', "fetch('URL') // wt-env: shared"],
    ['run.sh', '# wt-env: shared\ncurl URL'],
    ['db.ts', 'connect(`postgres://HOST/${name}`); connect("postgres://HOST/placeholder")'],
    ['db.test.ts', "parse('postgres://HOST/shop')"],
  ])('%s: %s', (file, text) => expect(said(file, text)).toBe(''));

  test('an agreement holds for one line', () => {
    expect(scan('a.sh', 'curl URL # wt-env: shared\ncurl URL').addresses).toMatchObject([{ line: 2 }]);
  });
});

describe('defaults and databases', () => {
  test.each([
    ['src/a.ts', "const api = import.meta.env.VITE_API ?? 'URL'", 'app VITE_API'],
    ['src/a.ts', "const api =\n  process.env['API_URL'] ||\n  'URL'", 'app API_URL'],
    ['src/a.ts', "const { API_URL = 'URL' } = process.env", 'app API_URL'],
    ['src/a.ts', "API_URL: z.string().url().default('URL')", 'app API_URL'],
    ['src/a.ts', 'fetch(`http://localhost:${process.env.API_PORT ?? NNNN}`)', 'app API_PORT'],
    ['src/a.ts', "const a = process.env.A_URL || '';\nconst b = 'URL'", 'app'],
    ['src/a.ts', "axios('GET', 'URL')", 'app'],
    ['a.sh', 'curl "${API_URL:-URL}"', 'other API_URL'],
    ['a.sh', 'if [ -z "$API_URL" ]; then\n  API_URL="URL"\nfi', 'other API_URL'],
    ['a.py', 'os.getenv("API_URL", "URL")', 'other API_URL'],
    ['a.py', 'class S(BaseSettings):\n    api_url: str = "URL"', 'other API_URL'],
    ['a.rb', 'ENV.fetch("API_URL") { "URL" }', 'other API_URL'],
    ['a.go', 'url := os.Getenv("API_URL")\nif url == "" {\n\turl = "URL"\n}', 'other API_URL'],
    ['a.rs', 'env::var("API_URL").unwrap_or_else(|_| "URL".into())', 'other API_URL'],
    ['app.properties', 'url=${DB_URL:jdbc:postgresql://HOST/shop}', 'other DB_URL shop'],
    ['src/db.ts', "new Pool({ connectionString: 'postgres://app:s3#cr/et@HOST/shop?ssl=0' })", 'node shop'],
    ['db.py', 'create_engine("mysql+pymysql://app:s3cret@HOST/shop")', 'other shop'],
    ['test/setup.ts', "process.env.DATABASE_URL = 'mongodb://HOST/shop_test'", 'node shop_test'],
    ['cache.rb', 'Redis.new(url: "redis://HOST")', 'other 0'],
  ])('%s: %s', (file, text, expected) => {
    expect(said(file, text)).toBe(expected);
    expect(JSON.stringify(scan(file, text))).not.toContain('s3');
  });
});

describe('fixed listens', () => {
  test.each([
    ['app.listen(NNNN, () => {})', {}],
    ["fastify.listen({ host: '::', port: NNNN })", {}],
    ['const port: number = NNNN\nserve({ fetch: app.fetch, port })', {}],
    [
      'const DEFAULT = NNNN;\nconst port = Number(process.env.API_PORT) || DEFAULT;\napp.listen(port)',
      { variable: 'API_PORT' },
    ],
    ["app.listen(parseInt(process.env.PORT ?? 'NNNN', 10))", { variable: 'PORT' }],
    [
      'const port = process.env.PORT ? Number(process.env.PORT) : NNNN;\napp.listen(port)',
      { variable: 'PORT' },
    ],
    ['const { PORT = NNNN } = process.env;\napp.listen(PORT)', { variable: 'PORT' }],
  ])('%s', (text, more) => {
    expect(scan('server.ts', text).listens).toEqual([
      { file: 'server.ts', line: text.split('\n').length, port, ...more },
    ]);
  });

  test.each([
    ['server.ts', 'server.listen(0); server.listen(await getPort({ port: NNNN })); observe(NNNN)'],
    ['server.ts', 'const port = await detect(NNNN);\nserver.listen(port)'],
    ['server.ts', '// app.listen(NNNN)'],
    ['server.test.ts', 'app.listen(NNNN)'],
    ['worker.ts', "import { httpServerHandler } from 'cloudflare:node';\nserver.listen(NNNN)"],
  ])('none in %s: %s', (file, text) => expect(scan(file, text).listens).toEqual([]));
});

test.each(['\n', '\r\n', '\r'])('lines that end in %j are counted alike', (end) => {
  const text = ['/* one', 'two */', '', 'fetch("URL")'].join(end);
  expect(scan('a.js', text).addresses).toMatchObject([{ line: 4, port }]);
});

test('half a megabyte of blank lines in an unclosed here-document is read in one pass', () => {
  expect(said('a.sh', `curl URL\ncat <<EOF${'\n'.repeat(500_000)}`)).toBe('other');
});

test('config, scripts and source are read, and nothing else', () => {
  const read =
    `src/a.ts apps/docs/app/page.tsx bin/dev Makefile .storybook/main.ts config/app.yml src/environment.ts
    src/product.ts src/docker.ts src/pci.ts shop/templates/shop/base.html`.split(/\s+/);
  const skipped = `README.md docs/conf.py yarn.lock package-lock.json .env .env.example config.example.json
    .github/workflows/test.yml .gitlab-ci.yml .vscode/launch.json Dockerfile prod.Dockerfile compose.yaml
    deploy/app.yaml render.yaml config/production.rb a.test.ts.snap public/a.min.js dist/a.js openapi.yaml
    examples/a.ts test/fixtures/a.json requests.http templates/react/src/App.tsx`.split(/\s+/);
  expect([...read, ...skipped].filter(isScanned)).toEqual(read);
});

test.each([
  [
    'src/q.ts',
    "import 'bullmq';\nnew Queue('a', { connection: { host: 'localhost', port: NNNN } })",
    'node 0',
  ],
  [
    'src/q.ts',
    "import 'bullmq';\nconst connection = {\n  port: Number(process.env.P ?? NNNN),\n};",
    'node 0',
  ],
  ['src/q.ts', "new Bull('a', { redis: { port: NNNN } })", 'node 0'],
  ['src/q.ts', 'new IORedis(NNNN)', 'node 0'],
  ['app/cache.py', 'r = redis.Redis(port=NNNN, db=1)', 'other 0'],
  ['config/initializers/redis.rb', 'Redis.new(port: NNNN)', 'other 0'],
  ['main.go', 'redis.NewClient(&redis.Options{\n  Addr: "HOST",\n})', 'other'],
  ['src/q.ts', "new Redis({ port: NNNN, host: 'cache.invalid' })", ''],
  ['src/q.ts', 'new Redis();\nnew Pool({ port: NNNN });\nknex({ connection: { port: NNNN } })', ''],
])("a Redis client's options in %s: %j", (file, text, expected) => expect(said(file, text)).toBe(expected));
