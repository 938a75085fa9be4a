import { execFileSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync, symlinkSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { PROJECT, Sandbox } from '../support/sandbox.ts';
import { snapshot } from '../support/snapshot.ts';

const scratch = mkdtempSync(join(tmpdir(), 'wt-package-'));
const source = join(scratch, 'wt-env');

/** With the developer's own npm settings and cache, which know the way to a registry. */
function run(cwd, program, ...args) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) => !/^npm_(config_(local_|global_)?prefix|package|lifecycle)/i.test(name),
    ),
  );
  return execFileSync(program, args, { cwd, env, encoding: 'utf8', stdio: 'pipe' }).trim();
}

let tarball = '';

beforeAll(() => {
  // A repository of the working files, so that uncommitted changes are tested too.
  const files = run(PROJECT, 'git', 'ls-files', '-z', '--cached', '--others', '--exclude-standard')
    .split('\0')
    .filter(Boolean);
  const deleted = run(PROJECT, 'git', 'ls-files', '-z', '--deleted').split('\0');
  for (const file of files.filter((path) => !deleted.includes(path)))
    cpSync(join(PROJECT, file), join(source, file));
  run(
    source,
    'sh',
    '-c',
    'git init -q && git add -A && git -c user.name=Test -c user.email=test@example.invalid -c commit.gpgSign=false commit -qm copy',
  );
  symlinkSync(join(PROJECT, 'node_modules'), join(source, 'node_modules'));
  tarball = join(source, run(source, 'npm', 'pack', '--silent').split('\n').at(-1));
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

async function expectWorking(program) {
  const repo = new Sandbox().repository(
    { 'worktree.env.yaml': 'env: { SITE: "${WT_HOST}" }' },
    { '.env': 'PORT=3000\n' },
  );
  const tree = repo.addWorktree('login');
  const before = await snapshot(repo);
  expect(await tree.exec(program, ['up'])).toMatchObject({ status: 0 });
  expect(tree.values()).toMatchObject({
    PORT: expect.stringMatching(/^\d{5}$/),
    SITE: expect.stringContaining('.localhost'),
  });
  expect(await tree.exec(program, ['down'])).toMatchObject({ status: 0 });
  expect(await snapshot(repo)).toEqual(before);
}

describe('installed outside the checkout', () => {
  test('from npm pack', async () => {
    run(
      scratch,
      'npm',
      'install',
      '--global',
      '--prefix',
      join(scratch, 'global'),
      '--prefer-offline',
      tarball,
    );
    await expectWorking(join(scratch, 'global/bin/wt-env'));
  });

  test('from a git URL', async () => {
    const prefix = join(scratch, 'from-git');
    run(
      scratch,
      'npm',
      'install',
      '--global',
      '--prefix',
      prefix,
      '--prefer-offline',
      `git+file://${source}`,
    );
    await expectWorking(join(prefix, 'bin/wt-env'));
  }, 600_000);

  test('a TypeScript project imports the library with its types; it reports as --json does, and prints nothing', async () => {
    const sandbox = new Sandbox();
    const repo = sandbox.repository(
      { 'worktree.env.yaml': 'setup: [echo noise]' },
      { '.env': 'PORT=3000\n' },
    );
    const project = sandbox.at('consumer').write({
      'package.json': { type: 'module' },
      'tsconfig.json': {
        compilerOptions: {
          strict: true,
          module: 'nodenext',
          target: 'es2023',
          lib: ['es2023', 'dom'],
          types: [],
        },
      },
      'main.ts': `import { down, type ListReport, list, newWorktree, remove, UsageError, up } from 'wt-env';
const cwd = ${JSON.stringify(repo.path)};
const { path } = await newWorktree({ cwd, name: 'kept' });
await down({ cwd: path });
await up({ cwd: path, skip: ['install'] });
await remove((await newWorktree({ cwd })).path);
// @ts-expect-error: no step has that name
const refused = await up({ cwd: path, only: ['prots'] }).catch((error) => error instanceof UsageError);
const report: ListReport = await list({ cwd });
console.log(JSON.stringify({ refused, report }));
`,
    });
    run(project.path, 'npm', 'install', '--prefer-offline', tarball);
    expect(await project.exec(join(PROJECT, 'node_modules/.bin/tsc'), [])).toMatchObject({
      status: 0,
      stdout: '',
    });
    const { status, stdout, stderr } = await project.exec(process.execPath, ['main.js']);
    expect([status, stderr]).toEqual([0, '']);
    expect(JSON.parse(stdout)).toEqual({ refused: true, report: await repo.json(['ls']) });
  });
});
