import { cpSync, readdirSync, rmSync, statSync, symlinkSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { PROJECT } from '../support/sandbox.ts';
import { activation, lacksShell, runActivated, sandboxWithTools, word } from './support.ts';

const NOTE = "it's `x` \\ *\n$HOME =ls";

function monorepo(sandbox) {
  return sandbox.repository(
    {
      'worktree.env.yaml': { env: { NOTE, UID: 5, HOST: 'mine' } },
      'docs/a/page.md': '',
      'api/src/a.js': '',
      'bin/tool': '',
    },
    { '.env': 'WEB_PORT=3000\nSECRET=hush\n', 'api/.env': 'WEB_PORT=3001\n' },
  );
}

describe.each(['bash', 'zsh', 'fish'])('%s', (shell) => {
  const isFish = shell === 'fish';
  const assign = (name, value) => (isFish ? `set -gx ${name} ${value}` : `export ${name}=${value}`);
  const shellTest = test.skipIf(lacksShell(shell));

  shellTest('each command has the values of its directory, and leaving restores the rest', async () => {
    const sandbox = sandboxWithTools();
    const repo = monorepo(sandbox);
    repo.git('submodule', 'add', '--quiet', sandbox.repository({}, {}, 'theme').path, 'theme');
    const tree = repo.commit().addWorktree('auth', sandbox.file("it's a [tree]"));
    await tree.ok(['up']);
    const [web, api] = ['.env', 'api/.env'].map((path) => tree.values(path).WEB_PORT);
    symlinkSync(tree.file('api/src'), sandbox.file('link'));
    const env = {
      WEB_PORT: '3000',
      BACKEND: 'http://localhost:3001/v1',
      NODE_OPTIONS: '--no-deprecation',
      PATH: `${repo.file('bin')}:${sandbox.env.PATH}`,
    };
    const { out, notes } = await runActivated(
      shell,
      repo,
      [
        'dump before',
        `cd ${word(tree)} && show WT_NAME WEB_PORT BACKEND SECRET UID && dump inside && wt-env run -- dump run`,
        'cd docs/a && show WEB_PORT',
        'cd ../../theme && show WEB_PORT',
        `pushd ${word(sandbox.at('link'))} >/dev/null && show WEB_PORT`,
        'popd >/dev/null && show WEB_PORT',
        `${shell} -c '${activation(shell)}; show WEB_PORT; cd ${word(repo)} && dump nested'`,
        `cd ${word(repo)} && dump after`,
        `cd ${word(tree.at('docs'))}`,
        assign('WEB_PORT', 5),
        assign('PATH', '"/added:$PATH"'),
        assign('NODE_OPTIONS', '"$NODE_OPTIONS --no-warnings"'),
        'cd ../api && show WEB_PORT',
        'cd / && show WEB_PORT WT_NAME NODE_OPTIONS PATH',
        ...(shell === 'zsh' ? ['[ -n "$HOST" ]'] : []),
        'echo end',
      ],
      env,
    );
    expect([notes, out]).toEqual([
      [],
      [
        `it's a [tree] - http://localhost:${api}/v1 - -`,
        ...[web, web, api, web, web, '5'],
        `5 - --no-deprecation --no-warnings /added:${env.PATH}`,
        'end',
      ],
    ]);
    const dumped = (name) => sandbox.read(`home/${name}`);
    expect([dumped('after'), dumped('nested')]).toEqual([dumped('before'), dumped('before')]);
    const [inside, underRun] = ['inside', 'run'].map((name) =>
      dumped(name).replace(/^(WT_ENV_\w+|UID)=.*\n/gm, ''),
    );
    expect(inside).toBe(underRun);
    expect(dumped('inside')).toContain(`NOTE=${NOTE.replace('\n', '~')}\n`);
  });

  shellTest('it follows up, down, a move and rm on the same line, and says when up is due', async () => {
    const sandbox = sandboxWithTools();
    const repo = sandbox.repository({ 'src/a.js': '' }, { '.env': 'PORT=3000\n' });
    const [first, tree, moved] = [
      await repo.provision('first'),
      repo.addWorktree('auth'),
      sandbox.at('moved'),
    ];
    const { out, notes } = await runActivated(
      shell,
      first,
      [
        `cd ${word(tree)} && cd src && show WT_NAME`,
        'wt-env up 2>"$HOME/up" && show WT_NAME',
        'wt-env down 2>/dev/null && show WT_NAME PORT',
        'wt-env up 2>/dev/null',
        // This function is what the next prompt would run.
        `git worktree move ${word(tree)} ${word(moved)} && __wt_env_sync && show WT_PATH && cd ${word(moved)}`,
        `wt-env up 2>/dev/null && cp -R . ../copy && cd ../copy && show PORT`,
        `cd ${word(moved)} && wt-env rm . 2>/dev/null && printenv PORT`,
      ],
      { PORT: '3000' },
    );
    expect(out).toEqual(['-', 'auth', '- 3000', moved.path, '3000', '3000']);
    expect(notes).toEqual(
      [/no values.*wt-env up$/, /no values/, /has moved.*wt-env up$/, /is a copy of/].map((line) =>
        expect.stringMatching(line),
      ),
    );
    expect(sandbox.read('home/up')).not.toContain('Your shell');
    expect(readdirSync(`${sandbox.state}/shell`)).toHaveLength(1);
  });

  shellTest('it needs Node only when values change, and outlives wt-env', async () => {
    const sandbox = sandboxWithTools();
    const repo = monorepo(sandbox).write({ 'api/.env': 'API_PORT=3001\n' });
    const copy = sandbox.at('clone');
    repo.git('clone', '--quiet', '.', copy.path);
    await copy.ok(['up', '--from', repo.path]);
    const installed = sandbox.at('installed');
    for (const path of ['dist', 'templates'])
      cpSync(`${PROJECT}/${path}`, installed.file(path), { recursive: true });
    symlinkSync(`${PROJECT}/node_modules`, installed.file('node_modules'));
    const { out, notes } = await runActivated(shell, repo, [
      activation(shell).replace('wt-env', `${installed.path}/dist/cli.js`),
      `rm -r ${installed.path} && dump before && cd ${word(copy)} && show API_PORT`,
      `rm ${sandbox.file('bin/wt-env')} && ${assign('PATH', `"${sandbox.file('bin')}:/usr/bin:/bin"`)}`,
      'cd api/src && cd .. && show API_PORT',
      'cd / && show API_PORT NODE_OPTIONS',
      `cd ${word(copy)} && show API_PORT`,
    ]);
    const port = copy.values('api/.env').API_PORT;
    expect([out, notes]).toEqual([
      [port, port, `- ${sandbox.env.NODE_OPTIONS ?? '-'}`, '-'],
      [expect.stringContaining('no longer installed')],
    ]);
  });
});

test('an untrusted commit gets its addresses into the shell, and nothing that runs', async () => {
  const sandbox = sandboxWithTools();
  const repo = sandbox.repository(
    { 'bin/tool': '' },
    { '.env': 'PORT=3000\nAPI=http://localhost:${PORT}\nKEY=hush\n' },
  );
  const tree = repo.addWorktree('theirs');
  tree.write({ '.env.development': 'ADMIN_PORT=3005\nPAGER="less http://localhost:3000"\n' });
  tree.write({ 'worktree.env.yaml': 'env: { TOOLS_PATH: theirs }\n' });
  tree.git('add', '--force', '.env.development', 'worktree.env.yaml');
  const commit = tree.git('commit-tree', '-p', 'HEAD', '-m', 'theirs', tree.git('write-tree'));
  tree.git('reset', '--quiet', '--hard', commit);
  await tree.ok(['hook', 'run', 'codex', 'up']);
  const env = { PAGER: 'more', TOOLS_PATH: repo.file('bin') };
  const look = () =>
    runActivated('bash', tree, ['show PORT API PAGER TOOLS_PATH', 'printenv ADMIN_PORT'], env);
  const { PORT } = tree.values();
  const expected = {
    out: [`${PORT} http://localhost:${PORT} more ${env.TOOLS_PATH}`, expect.stringMatching(/^\d{5}$/)],
    notes: [expect.stringMatching(/Left out PAGER, .*wt-env up$/)],
  };
  expect(await look()).toMatchObject(expected);
  const forAgent = await tree.ok(['hook', 'run', 'claude', 'env', tree.path, '', tree.path, '', '']);
  expect([forAgent.stdout.includes(`PORT=${PORT}`), forAgent.stdout.includes('PAGER')]).toEqual([
    true,
    false,
  ]);

  // This plans again, to repair the file.
  await tree.write({ '.env': repo.read('.env') }).ok(['env']);
  expect((await look()).out[0]).not.toContain('theirs');

  await tree.write({ 'worktree.env.yaml': '{}\n' }).ok(['up']);
  // As a checkout of another branch might leave them.
  tree.write({ '.env': 'PORT=1\n', '.env.worktree': 'PAGER=theirs\n' });
  expect((await look()).out[0]).toBe(
    `${PORT} http://localhost:${PORT} less http://localhost:${PORT} ${tree.file('bin')}`,
  );
  const [record] = readdirSync(`${sandbox.state}/shell`).map((id) => `state/wt-env/shell/${id}`);
  expect([statSync(sandbox.file(record)).mode & 0o777, sandbox.read(record).includes('hush')]).toEqual([
    0o600,
    false,
  ]);
});

test("wt-env takes no worktree's value for the user's own, and subshells leave their parent alone", async () => {
  const sandbox = sandboxWithTools();
  const repo = sandbox.repository({}, { '.env': 'PORT=3000\n' });
  const tree = await repo.provision('first');
  const { out } = await runActivated(
    'bash',
    tree,
    [
      `(cd ${word(repo)} && show BACKEND); show BACKEND`,
      `(cd ${word(repo.addWorktree('third'))} && wt-env up && show WT_NAME)`,
      'wt-env hook install git >/dev/null && wt-env doctor --json >"$HOME/doctor"',
      'wt-env new second --json >"$HOME/new"',
      `cd ${word(sandbox.at('shop.worktrees/second'))} && show BACKEND`,
    ],
    { BACKEND: 'http://localhost:3000' },
  );
  const made = JSON.parse(sandbox.read('home/new'));
  const urls = [3000, tree.values().PORT, made.worktree.ports.PORT].map((port) => `http://localhost:${port}`);
  expect([out, made.warnings]).toEqual([urls.toSpliced(2, 0, 'third'), []]);
  expect(JSON.parse(sandbox.read('home/doctor')).findings).toEqual([]);
  expect(repo.read('.git/wt-env/launch')).not.toContain('redirect');
});

test("a bare repository's main checkout, and a repository that wt-env does not know, hear nothing", async () => {
  const sandbox = sandboxWithTools();
  const repo = sandbox.repository();
  const [bare, main] = [sandbox.at('bare.git'), sandbox.at('main')];
  repo.git('clone', '--quiet', '--bare', '.', bare.path);
  bare.git('worktree', 'add', '--quiet', main.path, 'main');
  await bare.provision('auth');
  const { notes, out } = await runActivated('bash', main, [
    `cd ${word(repo.addWorktree('other'))} && show PORT`,
  ]);
  expect([notes, out]).toEqual([[], ['-']]);
});

test('a worktree from before shells were recorded is told to run up, which is enough', async () => {
  const sandbox = sandboxWithTools();
  const tree = await sandbox.repository({}, { '.env': 'PORT=3000\n' }).provision('auth');
  rmSync(`${sandbox.state}/shell`, { recursive: true });
  expect(await runActivated('bash', tree, ['show PORT', 'wt-env up 2>/dev/null && show PORT'])).toMatchObject(
    {
      out: ['-', tree.values().PORT],
      notes: [expect.stringMatching(/Run: wt-env up$/)],
    },
  );
});
