import { describe, expect, test, vi } from 'vitest';
import { fire } from '../hosts/support.ts';
import { besideMain, portsOf } from '../redirect/support.ts';
import { fixedPorts, textAt } from '../support/web.ts';
import { activation, lacksShell, runActivated, word } from './support.ts';

async function claudesEnvFile(repo) {
  const file = repo.sandbox.file('session.sh');
  await repo.ok(['hook', 'install', 'claude']);
  await fire(repo, repo, 'SessionStart', { source: 'startup' }, { CLAUDE_ENV_FILE: file });
  return repo.sandbox.read('session.sh');
}

describe.each([
  ['an activated bash', 'bash', () => activation('bash')],
  ['an activated fish', 'fish', () => activation('fish')],
  ["Claude Code's zsh", 'zsh', claudesEnvFile],
])('in %s', (_name, shell, startUp) => {
  test.skipIf(lacksShell(shell))(
    'U9, U17: a plain `npm run dev` with a fixed port serves beside the main checkout, and each dials its own',
    async () => {
      const [port] = await fixedPorts(1);
      const { repo, tree } = await besideMain(port, {
        'package.json': { scripts: { dev: `node server.js ${port}` } },
        'worktree.env.yaml': 'install: false\n',
      });
      const hook = await startUp(repo);
      const dev = repo.start(shell, ['-c', `${hook}\ncd ${word(tree)} && npm run dev`]);
      const [, own] = await vi.waitFor(
        () => dev.output.stdout.match(/^on (\d+)/m) ?? expect.fail(dev.output.stderr),
        { timeout: 60_000 },
      );
      expect(await textAt(`http://localhost:${own}`)).toBe('login');
      expect(Object.values(await portsOf(repo))).toContain(Number(own));

      const dial = `node client.js http://localhost:${port}`;
      const dials = `${dial} && cd ${word(repo)} && ${dial} && cd ${word(tree)} && ${dial}`;
      expect((await tree.exec(shell, ['-c', `${hook}\n${dials}`])).stdout).toBe('login\nshop\nlogin\n');
    },
  );
});

test('Node starts again after the preload was deleted, and loads nothing of the branch on a cd', async () => {
  const [port] = await fixedPorts(1);
  const { repo, tree } = await besideMain(port);
  tree.write({ 'setup.cjs': 'console.error("loaded");\n' });
  const { out, notes } = await runActivated('bash', tree, [
    `rm ${repo.sandbox.state}/redirect/preload.cjs && cd . && node -p 1`,
    `cd / && export NODE_OPTIONS='--require ./setup.cjs' && cd ${word(tree)} && echo "$NODE_OPTIONS"`,
  ]);
  expect([out, notes]).toEqual([['1', expect.stringMatching(/preload\.cjs --require \.\/setup\.cjs$/)], []]);
});
