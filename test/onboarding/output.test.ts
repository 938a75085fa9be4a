import { describe, expect, test } from 'vitest';
import { tempRepo } from '../support/sandbox.ts';
import { node } from './projects.ts';
import { lacksTmux, openTerminal } from './terminal.ts';

const FAILING = { 'worktree.env.yaml': 'setup: ["echo the rea$(echo son); false"]\n' };

test('piped output is plain lines', async () => {
  const { stdout, stderr } = await tempRepo(FAILING).wt(['new', 'auth'], { env: { FORCE_COLOR: '1' } });
  expect(stderr).toMatch(/^ports: done in \d/m);
  expect(stderr.match(/the reason/g)).toHaveLength(1);
  expect(stdout + stderr).not.toContain('\x1b');
});

test('help fits 80 columns and has examples; a mistyped command gets a suggestion', async () => {
  const repo = tempRepo();
  const commands = (await repo.ok(['complete-words', '--', ''])).stdout.match(/^(?!help|db)\w+/gm);
  for (const words of [[], ['db', 'reset'], ...commands.map((command) => [command])]) {
    const { stdout } = await repo.ok([...words, '--help']);
    expect(stdout).toContain('\nExamples');
    expect(stdout.split('\n').filter((line) => line.length > 80)).toEqual([]);
  }
  expect(await repo.wt(['doctr'])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining('Did you mean doctor?'),
  });
});

describe.skipIf(lacksTmux())('in a terminal', () => {
  test("steps are live while they run, and a failed command's output is shown", async () => {
    const setup = 'echo working on $(echo it); until test -e ../../go; do sleep 0.05; done; false';
    const repo = tempRepo({ 'worktree.env.yaml': `setup: ["${setup}"]\n` });
    const terminal = openTerminal(repo, 'wt-env new auth');
    await terminal.shows(/✓ ports +\d.*\n(?:.*\n)*. setup +\d.* working on it/);
    repo.sandbox.write({ go: '' });
    expect(await terminal.shows(/exit 1/)).toMatch(
      /✗ setup.*\n(?:.*\n)*error: setup.*\n(?:.*\n)? {2}\| working on it\n/,
    );
  });

  test('there is colour, except with NO_COLOR', async () => {
    const repo = tempRepo();
    for (const [prefix, name, isColoured] of [
      ['', 'one', true],
      ['NO_COLOR=1', 'two', false],
    ]) {
      const terminal = openTerminal(repo, `${prefix} wt-env new ${name}`);
      await terminal.shows(/exit 0/);
      expect(terminal.screen('-e').includes('\x1b[')).toBe(isColoured);
    }
  });

  test('ls keeps every resource when its table would be too wide', async () => {
    const repo = tempRepo(node('next dev'), { '.env': 'DATABASE_URL=file:./a-development-database.db\n' });
    const tree = await repo.provision('a-worktree-with-a-name-as-long-as-a-sentence');
    const screen = await openTerminal(repo, 'wt-env ls').shows(/exit 0/);
    expect(screen).toContain(
      `  url        next http://localhost:${tree.values('.env.worktree').PORT}\n  databases  a-development-database.db\n`,
    );
  });
});
