import { once } from 'node:events';
import { describe, expect, test } from 'vitest';
import { lacksMacSide, macSandbox } from '../support/macos.ts';
import { asOrdinaryUser } from '../support/ordinary-user.ts';
import { Sandbox } from '../support/sandbox.ts';

/** A worktree whose database's port is held by a program with this title, which reports each connection. */
async function behind(sandbox, title, prelude = '') {
  const listen = `${prelude}; const server = net.createServer((socket) => { console.error('contacted'); socket.destroy() })
    .listen(0, '127.0.0.1', () => {
      process.title = ${JSON.stringify(title)}.replace('PORT', server.address().port);
      console.log(String(server.address().port));
    })`;
  const { child, output } = sandbox.start(process.execPath, ['-e', listen]);
  const port = Number(await once(child.stdout, 'data'));
  const repo = sandbox.repository({}, { '.env': `DATABASE_URL=postgres://app@127.0.0.1:${port}/shop\n` });
  return { tree: repo.addWorktree('login'), output };
}

const reasonsIn = ({ shared }) => shared.map(({ kind }) => kind);

describe.skipIf(lacksMacSide())('on macOS', () => {
  test.each([
    'ssh: /Users/ann/.ssh/control/ann@bastion:22 [mux]',
    'ssh: /Users/lima/.ssh/ssh.sock [mux]',
    '/Users/ann/Cloud Tools/cloud-sql-proxy',
  ])('a port held by `%s` is a tunnel', async (title) => {
    const { tree, output } = await behind(macSandbox(), title);
    expect([reasonsIn(await tree.json(['up'])), output.stderr]).toEqual([['tunnelled-database'], '']);
  });

  test.each(['.lima/default', '.colima/_lima/colima'])(
    'the ssh of %s leads to this machine',
    async (home) => {
      const { tree, output } = await behind(macSandbox(), `ssh: /Users/ann/${home}/ssh.sock [mux]`);
      await tree.wt(['up']);
      expect(output.stderr).toContain('contacted');
    },
  );

  test("where ps is refused, Lima's ssh is known by its socket", async () => {
    const sandbox = macSandbox({ WT_ENV_TEST_REFUSED: 'ps' }).write({ '.lima/default/lima.yaml': '' });
    const control = `net.createServer().listen('${sandbox.file('.lima/default/ssh.sock')}')`;
    const { tree, output } = await behind(sandbox, 'ssh', control);
    await tree.wt(['up']);
    expect(output.stderr).toContain('contacted');
  });

  test.each([
    [{ WT_ENV_TEST_REFUSED: 'ps' }, 'tunnelled-database'],
    [{ WT_ENV_TEST_MISSING: 'netstat' }, 'tunnelled-database'],
    [{ WT_ENV_TEST_MISSING: 'lsof', WT_ENV_TEST_NETSTAT: 'recent' }, 'tunnelled-database'],
    [{ WT_ENV_TEST_MISSING: 'lsof' }, 'unverified-database'],
    [{ WT_ENV_TEST_REFUSED: 'ps lsof netstat' }, 'unverified-database'],
  ])('with %o, a tunnel is still not contacted', async (env, reason) => {
    const { tree, output } = await behind(macSandbox(env), 'ssh');
    expect([reasonsIn(await tree.json(['up'])), output.stderr]).toEqual([[reason], '']);
  });
});

test.skipIf(process.getuid() !== 0)("root's tunnel is known by its command line", async () => {
  const sandbox = new Sandbox();
  const { tree, output } = await behind(sandbox, 'kubectl: port-forward db PORT:5432');
  const user = asOrdinaryUser(sandbox);
  user.takeOver();
  const { stdout } = await user.wt(tree, ['up', '--json']);
  expect([reasonsIn(JSON.parse(stdout)), output.stderr]).toEqual([['tunnelled-database'], '']);
});
