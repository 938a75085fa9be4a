import { readFileSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parseConfig } from '../../src/config/parse-config.ts';
import { TEMPLATES } from '../../src/frameworks/index.ts';
import { findProgram, lacks } from '../support/programs.ts';
import { PROJECT, tempRepo } from '../support/sandbox.ts';
import { node } from './projects.ts';
import { lacksTmux, openTerminal } from './terminal.ts';

const CONFIG = 'worktree.env.yaml';
const HOOK = '.git/hooks/post-checkout';

test('it shows what a worktree would get, asks no database, and leaves no state', async () => {
  const repo = tempRepo(
    { ...node('next dev'), 'package-lock.json': {}, 'src/a': '', '.claude/settings.json': {} },
    {
      '.env': 'PORT=3100\nDATABASE_URL=file:./dev.db\nREPORTS_URL=postgres://u:hunter2@db.invalid/reports\n',
      '.env.production': 'PORT=80\n',
    },
  );
  const { stdout } = await repo.at('src').ok(['init', '--json']);
  expect(JSON.parse(stdout)).toMatchObject({
    written: [CONFIG, 'worktree.env.schema.json'],
    detected: {
      apps: [{ framework: 'Next.js', start: 'wt-env run -- npm run dev' }],
      envFiles: ['.env'],
      ports: { PORT: 3100 },
      databases: [{ variable: 'DATABASE_URL', engine: 'sqlite', name: 'dev.db' }],
      installs: [{ manager: 'npm' }],
    },
    hosts: [
      { host: 'git', installed: false },
      { host: 'claude', installed: false },
    ],
    shared: [{ kind: 'remote-database', subject: 'REPORTS_URL' }],
  });
  expect(stdout + repo.read(CONFIG)).not.toContain('hunter2');
  expect([repo.has(HOOK), repo.has('.env.worktree'), repo.sandbox.has('state')]).toEqual([
    false,
    false,
    false,
  ]);
});

test.each([
  [['next'], node('next dev --turbopack')],
  [['vite'], node('vite')],
  [['prisma'], { ...node('tsx watch src/index.ts'), 'prisma/schema.prisma': '' }],
  [
    ['next', 'pnpm-monorepo'],
    { 'pnpm-workspace.yaml': '', 'apps/web/package.json': { scripts: { dev: 'next dev' } } },
  ],
  [['django'], { 'manage.py': '' }],
  [['rails'], { 'config.ru': '', 'bin/rails': '' }],
  [['laravel', 'vite'], { ...node('vite'), artisan: '' }],
  [['compose'], { 'compose.yaml': 'services: {}\n' }],
  [[], { 'config.ru': '' }],
])('it picks the templates %j', async (templates, files) => {
  expect((await tempRepo(files).json(['init'])).templates).toEqual(templates);
});

test.each([
  ['7.4.0', '^8.0.0', 'prisma generate'],
  ['8.0.1', 'catalog:', 'prisma contract emit'],
  [undefined, '^8.0.0', 'prisma contract emit'],
])('with Prisma %s installed and %s asked for, setup runs %s', async (version, wanted, command) => {
  const repo = tempRepo(
    { 'package.json': { devDependencies: { prisma: wanted } }, 'prisma.config.ts': '' },
    version ? { 'node_modules/prisma/package.json': { version } } : {},
  );
  await repo.ok(['init']);
  expect(parseConfig(repo.read(CONFIG), CONFIG).setup).toEqual([`npx --no ${command}`]);
});

test.each(TEMPLATES)(
  '--template %s writes a config that is valid, and so are its commented keys',
  async (template) => {
    const repo = tempRepo({}, { '.env': 'PORT=3000\nDATABASE_URL=file:./dev.db\n' });
    await repo.ok(['init', '--template', template]);
    const text = repo.read(CONFIG);
    expect(text).toContain(readFileSync(join(PROJECT, `templates/stacks/${template}.yaml`), 'utf8'));
    expect(parseConfig(text, CONFIG).databases).toBeUndefined();
    const uncommented = text.replace(/^# (?=[a-z]+:| {2})/gm, '');
    expect(parseConfig(uncommented, CONFIG)).toMatchObject({
      ports: { PORT: 3000 },
      databases: { DATABASE_URL: 'clone' },
    });
  },
);

test.each([{}, { 'node_modules/wt-env/worktree.env.schema.json': { title: CONFIG } }])(
  'the schema line names a file in the project',
  async (local) => {
    const repo = tempRepo({}, local);
    const { written } = await repo.json(['init']);
    const [, path] = repo.read(CONFIG).match(/^# yaml-language-server: \$schema=(\.\/.*)/);
    expect(JSON.parse(repo.read(path)).title).toBe(CONFIG);
    expect(written).toHaveLength(2 - Object.keys(local).length);
  },
);

test('it overwrites nothing, and writes through no link', async () => {
  const repo = tempRepo({ [CONFIG]: 'install: false\n' });
  expect((await repo.ok(['init', '--yes', '--template', 'rails'])).stdout).toContain('Kept');
  expect(repo.git('status', '--porcelain')).toBe('');

  const other = repo.sandbox.repository({ 'worktree.env.schema.json': 'mine' }, {}, 'other');
  symlinkSync(repo.sandbox.file('elsewhere'), other.file(CONFIG));
  expect((await other.json(['init'])).written).toEqual([]);
  expect([other.read('worktree.env.schema.json'), repo.sandbox.has('elsewhere')]).toEqual(['mine', false]);
});

test("after --yes, a plain `git worktree add` brings Rails's key, and still the env files", async () => {
  const repo = tempRepo(
    { '.gitignore': '.env\n*.key\n', 'config/a': '' },
    { '.env': 'PORT=3000\n', 'config/master.key': 'k' },
  );
  await repo.ok(['init', '--yes']);
  const tree = repo.addWorktree('auth');
  expect(tree.read('config/master.key')).toBe('k');
  expect(Number(tree.values().PORT)).toBeGreaterThan(10080);
  expect((await repo.json(['doctor'])).findings).toEqual([]);
});

test('an unknown template is wrong usage, and nothing is written', async () => {
  const repo = tempRepo();
  expect(await repo.wt(['init', '--template', '../x'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('django'),
  });
  expect(repo.has(CONFIG)).toBe(false);
});

test('without a terminal it asks nothing, whatever the input says', async () => {
  const repo = tempRepo();
  expect((await repo.ok(['init'], { input: 'y\n' })).stdout).toContain('wt-env hook install');
  expect(repo.has(HOOK)).toBe(false);
});

describe.skipIf(lacksTmux())('in a terminal it offers the hooks', () => {
  test.each([
    ['\r', true],
    ['n\r', false],
    ['\x04', false],
  ])('and %j installs them: %s', async (answer, installs) => {
    const repo = tempRepo();
    const terminal = openTerminal(repo, 'wt-env init');
    await terminal.shows('[Y/n]');
    terminal.type(answer);
    await terminal.shows(/Next:.*exit 0/s);
    expect(repo.has(HOOK)).toBe(installs);
  });
});

test.skipIf(lacks(findProgram('direnv'), 'direnv'))(
  "the manual's line for direnv gives a plain shell the worktree's port, and passes without wt-env",
  async () => {
    const repo = tempRepo();
    const [snippet] = readFileSync(join(PROJECT, 'docs/shell.md'), 'utf8').match(
      /^.*wt-env env --format sh.*/m,
    );
    expect(await repo.exec('/bin/sh', ['-ec', snippet], { env: { PATH: repo.path } })).toMatchObject({
      status: 0,
      stderr: '',
    });
    const tree = await repo.commit({ '.envrc': `${snippet}\n` }).provision('auth');
    const portIn = async (checkout) =>
      (await checkout.exec('sh', ['-c', `direnv allow && direnv exec . sh -c 'echo "[$PORT]"'`])).stdout;
    expect([await portIn(tree), await portIn(repo)]).toEqual([
      `[${tree.values('.env.worktree').PORT}]\n`,
      '[]\n',
    ]);
  },
);
