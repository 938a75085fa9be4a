import { once } from 'node:events';
import { rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { describe, expect, onTestFinished, test } from 'vitest';
import { findProgram, lacks } from '../support/programs.ts';
import { tempRepo } from '../support/sandbox.ts';
import { lacksPostgres, startPostgres } from '../support/servers/postgres.ts';
import { journalsOf, snapshot } from '../support/snapshot.ts';
import { applyEdit, node } from './projects.ts';

/** The faults, once it is sure that they decide the exit status and that each has a sentence. */
async function faultsIn(checkout, env) {
  const [json, text] = await Promise.all([
    checkout.wt(['doctor', '--json'], { env }),
    checkout.wt(['doctor'], { env }),
  ]);
  const faults = JSON.parse(json.stdout).findings.filter(({ severity }) => severity === 'fault');
  expect([json.status, text.status, text.stderr]).toEqual(faults.length > 0 ? [1, 1, ''] : [0, 0, '']);
  expect(text.stdout.match(/^✗ \S/gm) ?? []).toHaveLength(faults.length);
  expect(text.stdout).not.toContain('undefined');
  return faults;
}

/** Both checkouts report the fault, and the command that the main checkout gives mends it. */
async function expectMended(repo, tree, fault) {
  expect(await faultsIn(tree)).toMatchObject([fault]);
  const faults = await faultsIn(repo);
  expect(faults).toMatchObject([{ ...fault, worktree: 'auth' }]);
  expect((await repo.exec('sh', ['-c', faults[0].command])).status).toBe(0);
  expect(await faultsIn(repo)).toEqual([]);
}

async function provisioned(tracked, local = { '.env': 'PORT=3000\n' }) {
  const repo = tempRepo(tracked, local);
  return { repo, tree: await repo.provision('auth') };
}

test('a healthy repository has no fault, and doctor changes nothing', async () => {
  const { repo, tree } = await provisioned(node('vite'), {
    '.env': 'PORT=3000\nDATABASE_URL=file:./dev.db\n',
  });
  const before = await snapshot(repo);
  expect([await faultsIn(repo), await faultsIn(tree)]).toEqual([[], []]);
  expect(await snapshot(repo)).toEqual(before);
});

test('a missing hook is a note, with the command that installs it', async () => {
  const repo = tempRepo();
  const { findings } = await repo.json(['doctor']);
  expect(findings).toMatchObject([{ kind: 'missing-hook', severity: 'note', subject: 'git' }]);
  await repo.exec('sh', ['-c', findings[0].command]);
  expect((await repo.json(['doctor'])).findings).toEqual([]);
});

test('a hard-coded port, without the redirect', async () => {
  const { repo, tree } = await provisioned({
    ...node('next dev -p 3000'),
    'worktree.env.yaml': 'redirect: false\n',
  });
  for (const checkout of [repo, tree]) {
    const faults = await faultsIn(checkout);
    expect(faults).toMatchObject([{ kind: 'port-ignored', subject: 'package.json' }]);
    applyEdit(checkout, faults[0].edit);
    expect(await faultsIn(checkout)).toEqual([]);
  }
});

test("an exported variable that wins, though not one that is the worktree's own or direnv's", async () => {
  const { repo, tree } = await provisioned();
  for (const checkout of [repo, tree])
    expect(await faultsIn(checkout, { PORT: '3000' })).toMatchObject([
      { kind: 'exported-variable', command: 'unset PORT' },
    ]);
  expect(await faultsIn(tree, tree.values())).toEqual([]);
  expect(await faultsIn(repo, { PORT: '3000', DIRENV_DIR: `-${repo.path}` })).toEqual([]);
});

test('a pattern that matches nothing is named; one that another overlaps or an install provides is not', async () => {
  const patterns = '.env\n.env*\n!.env.old\nsecrets/*.pem\nmodels\n';
  const { repo, tree } = await provisioned({
    '.worktreeinclude': patterns,
    'worktree.env.yaml': 'symlink: [models]\n',
  });
  for (const checkout of [repo, tree])
    expect(await faultsIn(checkout)).toMatchObject([{ kind: 'unmatched-pattern', subject: 'secrets/*.pem' }]);
});

test('an env file that the patterns leave out is a note', async () => {
  const repo = tempRepo(
    { '.worktreeinclude': '.env\n' },
    { '.env': '', '.env.test': '', '.env.production': '' },
  );
  expect((await repo.json(['doctor'])).findings).toMatchObject([
    { kind: 'env-file-left-out', subject: '.env.test' },
    { kind: 'missing-hook' },
  ]);
});

test.skipIf(lacks(findProgram('docker-compose'), 'docker-compose'))('a stale override', async () => {
  const stack = (port) => ({
    'compose.yaml': `services:\n  web:\n    image: busybox\n    ports: ["${port}:80"]\n`,
  });
  const { repo, tree } = await provisioned(stack(3000));
  tree.write(stack('127.0.0.1:3000'));
  await expectMended(repo, tree, { kind: 'stale-override' });
});

test("a port taken by a stranger, though not by the worktree's own server", async () => {
  const { repo, tree } = await provisioned();
  const { PORT } = tree.values();
  async function listenIn(checkout) {
    const server = checkout.start('node', [
      '-e',
      `net.createServer().listen(${PORT}, '127.0.0.1', () => console.log('up'))`,
    ]);
    await once(server.child.stdout, 'data');
    return server;
  }
  const stranger = await listenIn(repo);
  await expectMended(repo, tree, {
    kind: 'port-taken',
    subject: PORT,
    command: `kill ${stranger.child.pid}`,
  });
  await stranger.ended;
  await listenIn(tree);
  expect(await faultsIn(tree)).toEqual([]);
});

test("an env file that is gone, or that the main checkout's was copied over", async () => {
  const { repo, tree } = await provisioned();
  tree.write({ '.env': repo.read('.env') });
  await expectMended(repo, tree, { kind: 'out-of-date' });
  rmSync(tree.file('.env'));
  await expectMended(repo, tree, { kind: 'out-of-date' });
});

describe.skipIf(lacksPostgres())('databases', () => {
  test('a clone that was dropped, a source that is missing, and a server that is down', async () => {
    const server = await startPostgres();
    onTestFinished(server.stop);
    await server.createDatabase('shop');
    const { repo, tree } = await provisioned({}, { '.env': `DATABASE_URL=${server.url('shop')}\n` });
    const [, clone] = await server.databases();
    await server.query('postgres', `drop database ${clone}`);
    await expectMended(repo, tree, { kind: 'missing-database', subject: clone });

    await server.query('postgres', 'drop database shop');
    expect((await repo.json(['doctor'])).findings).toContainEqual({
      kind: 'source-database-missing',
      severity: 'note',
      subject: 'shop',
    });

    await server.halt();
    for (const checkout of [repo, tree]) {
      const faults = await faultsIn(checkout);
      expect(faults).toMatchObject([
        { kind: 'error', subject: expect.stringContaining(String(server.port)) },
      ]);
      expect(JSON.stringify(faults)).not.toContain(server.address('').password);
    }
  });
});

test('an orphan', async () => {
  const { repo, tree } = await provisioned();
  const gone = await repo.provision('gone');
  repo.git('worktree', 'remove', gone.path);
  for (const checkout of [repo, tree])
    expect(await faultsIn(checkout)).toMatchObject([
      { kind: 'orphan', subject: gone.path, command: 'wt-env gc' },
    ]);
  await repo.ok(['gc']);
  expect(await faultsIn(repo)).toEqual([]);
});

test('a worktree that was never provisioned is a fault there, and a note elsewhere', async () => {
  const repo = tempRepo();
  expect(await faultsIn(repo.addWorktree('auth'))).toMatchObject([
    { kind: 'unprovisioned', command: 'wt-env up' },
  ]);
  expect((await repo.json(['doctor'])).findings).toContainEqual(
    expect.objectContaining({ kind: 'unprovisioned', worktree: 'auth' }),
  );
});

test('missing programs', async () => {
  const repo = tempRepo({ 'package.json': {}, 'pnpm-lock.yaml': '', 'compose.yaml': 'services: {}\n' });
  symlinkSync(findProgram('git'), repo.sandbox.file('bin/git'));
  const faults = await faultsIn(repo, { PATH: repo.sandbox.file('bin') });
  expect(faults).toMatchObject([{ kind: 'missing-program', subject: 'pnpm' }, { kind: 'no-docker' }]);
});

test('a damaged journal is named once, with the way out', async () => {
  const { repo, tree } = await provisioned();
  const [journal] = journalsOf(repo.sandbox);
  writeFileSync(journal, 'not a journal\n');
  for (const checkout of [repo, tree])
    expect(await faultsIn(checkout)).toMatchObject([
      { kind: 'error', subject: expect.stringContaining(journal), hint: expect.stringContaining('wt-env') },
    ]);
});

test('a mistake in the config is one fault with its line, and the other checks still run', async () => {
  const { repo } = await provisioned();
  repo.write({ 'worktree.env.yaml': '\nprots: {}\n' });
  expect(await faultsIn(repo)).toMatchObject([{ subject: expect.stringMatching(/yaml:2: .*"ports"/) }]);
  expect((await repo.wt(['doctor'])).stdout).toContain('wt-env hook install git');
});
