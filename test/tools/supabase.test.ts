import { describe, expect, test } from 'vitest';
import { readSettings } from '../../src/features/tools/supabase/settings.ts';
import { Sandbox, tempRepo } from '../support/sandbox.ts';

const CONFIG = `project_id = "shop"
[api]
port = 55_321
[db]
port = "env(DB_PORT)"
[studio]
enabled = false
api_url = "http://127.0.0.1"
[inbucket]
port = 55324 # the web page
# smtp_port = 55325
[auth]
site_url = "http://127.0.0.1:3000"
additional_redirect_urls = ["https://shop.invalid", "http://localhost:3000/back"]
[auth.email.smtp]
port = 587
[remotes.live.api]
port = 443
`;
const DOT_ENV = [
  'PORT=3000',
  'DB_PORT=55322',
  'SUPABASE_URL=http://127.0.0.1:55321',
  'DATABASE_URL=postgresql://postgres:postgres@127.0.0.1:55322/postgres',
  '',
].join('\n');

const exported = async (tree) => JSON.parse((await tree.ok(['env', '--format', 'json'])).stdout);

/** A project, and a `supabase` on the PATH that only tells its version. */
function project(tracked = {}, version = '2.20.8') {
  const sandbox = new Sandbox();
  sandbox.write({ 'bin/supabase': `#!/bin/sh\necho asked >> "$HOME/asked"\necho ${version}\n` });
  return sandbox.repository({ 'supabase/config.toml': CONFIG, ...tracked }, { '.env': DOT_ENV });
}

test("the stack gets its own id and ports, and the app's URLs and the config's follow", async () => {
  const config = `\uFEFF${CONFIG.replaceAll('\n', '\r\n')}`;
  const tree = project({ 'supabase/config.toml': config }).addWorktree(
    'a-branch-with-a-very-long-name-indeed',
  );
  const { worktree } = await tree.json(['up']);
  const [app, cli] = [tree.values(), tree.values('supabase/.env')];
  expect(worktree).toMatchObject({ state: 'ready', shared: [], databases: {} });
  expect(cli).toEqual({
    SUPABASE_PROJECT_ID: expect.stringMatching(/^shop_a_branch\w{1,20}_[a-z\d]{6}$/),
    SUPABASE_API_PORT: new URL(app.SUPABASE_URL).port,
    SUPABASE_DB_PORT: new URL(app.DATABASE_URL).port,
    SUPABASE_DB_SHADOW_PORT: String(worktree.ports.SUPABASE_DB_SHADOW_PORT),
    SUPABASE_LOCAL_SMTP_PORT: String(worktree.ports.SUPABASE_LOCAL_SMTP_PORT),
    SUPABASE_INBUCKET_PORT: String(worktree.ports.SUPABASE_LOCAL_SMTP_PORT),
    SUPABASE_ANALYTICS_PORT: String(worktree.ports.SUPABASE_ANALYTICS_PORT),
    SUPABASE_EDGE_RUNTIME_INSPECTOR_PORT: String(worktree.ports.SUPABASE_EDGE_RUNTIME_INSPECTOR_PORT),
    SUPABASE_AUTH_SITE_URL: `http://127.0.0.1:${app.PORT}`,
    SUPABASE_AUTH_ADDITIONAL_REDIRECT_URLS: `https://shop.invalid,http://localhost:${app.PORT}/back`,
  });
  expect(app.DATABASE_URL).toBe(`postgresql://postgres:postgres@127.0.0.1:${app.DB_PORT}/postgres`);
  expect(tree.read('.env')).not.toContain('5532');
  expect(await exported(tree)).toMatchObject(cli);
  await tree.ok(['up']);
  expect([tree.values('supabase/.env'), tree.sandbox.read('home/asked')]).toEqual([cli, 'asked\n']);
  expect(tree.git('status', '--porcelain')).toBe('');
  await tree.ok(['down']);
  expect(tree.has('supabase/.env')).toBe(false);
});

test('two stacks each get an id in their own env file, and neither is exported', async () => {
  const tree = await tempRepo(
    {
      'apps/a/supabase/config.jsonc': '// A comment\n{ "project_id": "shop", }',
      'apps/b/supabase/config.toml': 'project_id = "shop"\n[db]\nport = 55322\n',
      'apps/b/supabase/.env.development': '',
      '.gitignore': '.env\n',
    },
    { 'apps/a/supabase/.env': 'SUPABASE_PROJECT_ID=mine\nSUPABASE_DB_PORT=56322\n' },
  ).provision('login');
  const [a, b] = [tree.values('apps/a/supabase/.env'), tree.values('apps/b/supabase/.env.local')];
  expect([a.SUPABASE_PROJECT_ID, b.SUPABASE_PROJECT_ID].join()).toMatch(
    /^mine_\w+_login_\w+,shop_\w+_login_/,
  );
  expect(new Set([a.SUPABASE_DB_PORT, b.SUPABASE_DB_PORT, '56322', '55322']).size).toBe(4);
  expect(await exported(tree)).not.toHaveProperty('SUPABASE_PROJECT_ID');
  expect(tree.git('status', '--porcelain')).toBe('');
});

describe('the stack stays shared, and is named', () => {
  const locked = (file, text) => ({
    'package.json': { devDependencies: { supabase: '^2.0.0' } },
    'worktree.env.yaml': { install: false },
    [file]: text,
  });
  test.each([
    ['on the PATH', {}, '2.9.6'],
    [
      "in npm's lockfile",
      locked('package-lock.json', { packages: { 'node_modules/supabase': { version: '2.9.6' } } }),
    ],
    ["in pnpm's", locked('pnpm-lock.yaml', 'packages:\n\n  supabase@2.9.6:\n')],
    ["in Yarn's", locked('yarn.lock', 'supabase@^2.0.0:\r\n  version "2.9.6"\r\n')],
  ])('with a CLI %s that ignores the variables, which is kept from running', async (_, tracked, version) => {
    const tree = project(tracked, version).addWorktree('login');
    const { stderr } = await tree.ok(['up']);
    expect(stderr).toMatch(/is 2\.9\.6, which cannot/);
    expect(stderr).toMatch(/supabase\/config\.toml: .*`supabase db reset` and `supabase stop`/);
    expect((await exported(tree)).SUPABASE_WORKDIR).toMatch(/^\/dev\/null\//);
    expect(tree.values().DATABASE_URL).toContain(':55322/postgres');
  });

  test('when the config shares one of its ports', async () => {
    const tree = await project({ 'worktree.env.yaml': 'ports:\n  55321: shared\n' }).provision('login');
    expect(Object.keys(await exported(tree)).filter((name) => name.startsWith('SUPABASE'))).toEqual([]);
    expect((await tree.json(['status'])).worktree.shared).toContain('supabase/config.toml');
  });
});

test('a broken config is named with its line, as is a script that names the stack itself', async () => {
  const tree = project({
    'supabase/config.toml': 'project_id = "shop"\n[db\n',
    Makefile: 'stop:\n\tsupabase stop --project-id shop\n',
  }).addWorktree('login');
  const { stderr } = await tree.ok(['up', '--only', 'ports,env']);
  expect(stderr).toMatch(/Cannot parse supabase\/config\.toml:[23]/);
  expect(stderr).toContain('Makefile: has `supabase stop --project-id shop`');
  expect(tree.values('supabase/.env').SUPABASE_PROJECT_ID).toMatch(/^shop_login_/);
});

test('a variable beats the config, and a port that nothing gives still moves', () => {
  const config = { api: { port: 1 }, db: { port: 'env(UNSET)', pooler: { enabled: true } } };
  const { ports } = readSettings(config, new Map([['SUPABASE_API_PORT', '2']]));
  expect(ports.slice(0, 4).map(({ original }) => original)).toEqual([2, undefined, 54320, 54329]);
});
