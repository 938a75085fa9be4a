import { describe, expect, test } from 'vitest';
import { tempRepo } from '../support/sandbox.ts';
import { filesOf } from '../support/snapshot.ts';

const portOf = (tree, name = 'PORT') => tree.values('.env.worktree')[name];

describe('rewriting env files', () => {
  test('local URLs follow a moved port, and every other byte stays', async () => {
    const text = (port) =>
      Buffer.concat([
        Buffer.from(`\uFEFFexport PORT = "${port}"   # the app\r\n\r\n# PORT=3000 caf`),
        Buffer.from([0xe9]),
        Buffer.from(
          [
            '',
            `ORIGINS='http://localhost:${port},http://127.0.0.1:${port}/x https://example.invalid:3000'`,
            `TENANT=ws://a.localhost:${port}/ws?next=http://[::1]:${port}`,
            `BARE=localhost:${port}`,
            'TIMEOUT=3000',
            'OTHER=http://localhost:30001',
            'KEY="-----BEGIN\r\nPORT=3000\r\n-----END"',
            'FOLLOWS=http://localhost:${PORT}/ü',
          ].join('\r\n'),
        ),
      ]);
    const repo = tempRepo({}, { '.env': text(3000) });
    const tree = await repo.provision('login');
    expect(filesOf(tree.path)['.env']).toBe(`644 ${text(portOf(tree)).toString('latin1')}`);
    expect(portOf(tree, 'FOLLOWS')).toBe(`http://localhost:${portOf(tree)}/ü`);
    expect((await repo.json(['ls'])).worktrees[0].shared).toEqual(['OTHER']);
  });

  test('a number whose name only mentions a port is not overwritten', async () => {
    const others =
      'PORT_TIMEOUT=3000\nPORT_OFFSET=100\nSERIAL_PORT_BAUD=9600\nCOM_PORT=3\nUSE_PORT=1\nMAX_PORT=9000\nPORT_BILLING=3000\nRANDOM_PORT=$(shuf -i 1-9)\n';
    const ports = 'PORT=3000\nPORT_API=4000\nPORT_CART=4100\nCART_URL=http://localhost:4100\n';
    const tree = tempRepo({}, { '.env': others + ports }).addWorktree('login');
    const { worktree } = await tree.json(['up']);
    expect(tree.read('.env').slice(0, others.length)).toBe(others);
    expect(Object.keys(worktree.ports)).toEqual(['PORT', 'PORT_API', 'PORT_CART']);
    expect(worktree.shared).toEqual(['PORT_BILLING', 'RANDOM_PORT']);
    const env = { PORT_WAIT: '3000' };
    expect((await tree.ok(['run', '--', 'printenv', 'PORT_WAIT'], { env })).stdout).toBe('3000\n');
  });

  test('a rewritten line that the user moves to another file is still known as ours', async () => {
    const tree = await tempRepo({}, { '.env': 'API_PORT=4000\n' }).provision('login');
    const line = tree.read('.env');
    const { worktree } = await tree.write({ '.env': '', '.env.local': line }).json(['up']);
    expect(`API_PORT=${worktree.ports.API_PORT}\n`).toBe(line);
    await tree.ok(['down']);
    expect(tree.read('.env.local')).toBe('API_PORT=4000\n');
  });

  test('a URL with an implicit port gets the moved one', async () => {
    const tree = await tempRepo({}, { '.env': 'APP_PORT=80\nAPP_URL=http://localhost/home\n' }).provision(
      'login',
    );
    expect(tree.values().APP_URL).toBe(`http://localhost:${portOf(tree, 'APP_PORT')}/home`);
  });

  test('a variable may differ between packages and between modes', async () => {
    const repo = tempRepo(
      { 'apps/web/a': '', 'apps/api/a': '' },
      {
        'apps/web/.env': 'PORT=3000\nAPI=http://localhost:4000\n',
        'apps/api/.env': 'PORT=4000\n',
        'apps/api/.env.test': 'PORT=4001\n',
      },
    );
    const tree = await repo.provision('login');
    const [web, api, apiTest] = ['apps/web/.env', 'apps/api/.env', 'apps/api/.env.test'].map((path) =>
      tree.values(path),
    );
    expect(new Set([web.PORT, api.PORT, apiTest.PORT, '3000', '4000', '4001']).size).toBe(6);
    expect(web.API).toBe(`http://localhost:${api.PORT}`);
    const exported = async (directory, ...flags) =>
      (await tree.at(directory).json(['env', ...flags])).values.PORT;
    expect(await exported('.')).toBeUndefined();
    expect(await exported('apps/web')).toBe(web.PORT);
    expect(await exported('apps/api')).toBeUndefined();
    expect(await exported('apps/api', '--mode', 'test')).toBe(apiTest.PORT);
  });

  test('a file that someone else copied is rewritten, and down gives it back with later edits kept', async () => {
    const tree = tempRepo({}, { '.env': 'PORT=3000\n' })
      .addWorktree('login')
      .write({ '.env': 'PORT=3000\nMINE=1\n' });
    await tree.ok(['up']);
    expect(tree.read('.env')).toBe(`PORT=${portOf(tree)}\nMINE=1\n`);
    tree.write({ '.env': `${tree.read('.env')}LATER=2\n` });
    await tree.ok(['down']);
    expect(tree.read('.env')).toBe('PORT=3000\nMINE=1\nLATER=2\n');
  });

  test('hand edits to .env and .env.worktree survive another up, and run honours them', async () => {
    const tree = await tempRepo(
      {},
      { '.env': 'PORT=3000\nAPI_PORT=4000\nURL=http://localhost:${PORT}\n' },
    ).provision('login');
    const edited = {
      '.env': `${tree.read('.env').replace(/^PORT=\d+/, 'PORT=5555')}NOTE=mine\n`,
      '.env.worktree': `${tree.read('.env.worktree').replace(/WT_HOST=.*/, 'WT_HOST=mine.localhost')}EXTRA=1\n`,
    };
    await tree.write(edited).ok(['up']);
    await tree.ok(['up']);
    expect({ '.env': tree.read('.env'), '.env.worktree': tree.read('.env.worktree') }).toEqual(edited);
    expect((await tree.json(['env'])).values).toMatchObject({
      PORT: '5555',
      URL: 'http://localhost:5555',
      WT_HOST: 'mine.localhost',
      EXTRA: '1',
    });
  });

  test('down keeps an edited copy, and the next up still knows its originals', async () => {
    const tree = await tempRepo(
      { '.gitignore': '.env\n' },
      { '.env': 'PORT=3000\nURL=http://localhost:3000\n' },
    ).provision('login');
    const edited = `${tree.read('.env')}NOTE=http://localhost:3000\n`;
    tree.write({ '.env': edited, '.env.worktree': `${tree.read('.env.worktree')}EXTRA=1\n` });
    expect((await tree.ok(['down'])).stderr).toMatch(/Kept \.env,/);
    expect(tree.read('.env')).toBe(edited);
    expect(tree.git('status', '--porcelain')).toBe('');
    await tree.ok(['up']);
    const url = `http://localhost:${portOf(tree)}`;
    expect(tree.values()).toEqual({ PORT: portOf(tree), URL: url, NOTE: url });
    expect(portOf(tree, 'EXTRA')).toBe('1');
  });

  test("the main checkout's file, copied over ours, is rewritten again", async () => {
    const repo = tempRepo({}, { '.env': 'PORT=3000\n' });
    const tree = await repo.provision('login');
    const ours = tree.read('.env');
    await tree.write({ '.env': repo.read('.env') }).ok(['up']);
    expect(tree.read('.env')).toBe(ours);
  });

  test('a tracked file is overridden in an ignored one that the framework loads', async () => {
    const tracked = {
      '.gitignore': '',
      '.env': 'SITE=http://localhost:3000\n',
      'package.json': { scripts: { dev: 'next dev' } },
    };
    const tree = await tempRepo(tracked).provision('login');
    expect(tree.values('.env.local')).toEqual({ SITE: `http://localhost:${portOf(tree)}` });
    expect(tree.git('status', '--porcelain')).toBe('');
    expect((await tree.json(['up'])).changes).toEqual([]);
    await tree.ok(['down']);
    expect(tree.git('status', '--porcelain', '--ignored')).toBe('');
  });

  test('a tracked database URL stays in the summary when Prisma reads it, whatever the framework loads', async () => {
    const tracked = {
      '.gitignore': '',
      '.env': 'DATABASE_URL=postgres://db.example.invalid/shop\n',
      'package.json': { scripts: { dev: 'next dev' } },
      'prisma/schema.prisma': '',
      'worktree.env.yaml': 'databases: { DATABASE_URL: clone }',
    };
    const tree = tempRepo(tracked).addWorktree('login');
    const { shared } = await tree.json(['up', '--skip', 'databases']);
    expect(shared).toMatchObject([{ kind: 'tracked-env-file', subject: 'DATABASE_URL' }]);
    expect(tree.values('.env.local').DATABASE_URL).toContain('shop_login_');
  });

  test('a UTF-16 file is refused by name, and nothing changes', async () => {
    const tree = tempRepo({}, { '.env': Buffer.from('\uFEFFPORT=3000\n', 'utf16le') }).addWorktree('login');
    const { status, stderr } = await tree.wt(['up']);
    expect([status, tree.git('status', '--porcelain', '--ignored')]).toEqual([2, '']);
    expect(stderr).toMatch(/\.env is not UTF-8/);
  });
});

describe('env templates', () => {
  test('use ports, built-in values, the env files and each other', async () => {
    const config =
      'ports:\n  AUTH_PORT: 4000\nenv:\n  CALLBACK: ${ORIGIN}/callback\n  ORIGIN: ${WT_HOST}:${AUTH_PORT}\n  BUCKET: ${BUCKET}-${WT_INDEX}\n  VERSION: 1.10\n';
    const tree = await tempRepo({ 'worktree.env.yaml': config }, { '.env': 'BUCKET=uploads\n' }).provision(
      'login',
    );
    const values = tree.values('.env.worktree');
    expect(values.CALLBACK).toMatch(new RegExp(`^login-\\w{6}\\.localhost:${values.AUTH_PORT}/callback$`));
    expect(tree.values()).toMatchObject({ BUCKET: 'uploads-1', VERSION: '1.10', CALLBACK: values.CALLBACK });
    expect((await tree.json(['up'])).changes).toEqual([]);
    await tree.write({ 'worktree.env.yaml': '' }).ok(['up']);
    expect(tree.read('.env')).toBe('BUCKET=uploads\n');
  });
});
