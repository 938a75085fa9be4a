import { describe, expect, test } from 'vitest';
import { findProgram, lacks } from '../support/programs.ts';
import { tempRepo } from '../support/sandbox.ts';
import { lacksTmux, openTerminal } from './terminal.ts';

const SHELLS = [
  ['bash', 'bash --norc', 'eval "$(wt-env completion bash)"'],
  ['zsh', 'zsh -f', 'autoload compinit; compinit -u; eval "$(wt-env completion zsh)"'],
  ['fish', 'fish --no-config', 'wt-env completion fish | source'],
];

describe.skipIf(lacksTmux())('pressing Tab', () => {
  for (const [name, start, load] of SHELLS) {
    test.skipIf(lacks(findProgram(name), name))(
      `in ${name} completes commands, options, worktrees and files`,
      async () => {
        const repo = tempRepo({ 'unusual-file': '' });
        repo.addWorktree('billing');
        repo.addWorktree('x$(date>pwned)');
        const terminal = openTerminal(repo, start);
        terminal.type(`${load}; printf 'load%s\\n' ed\r`);
        await terminal.shows(/^loaded/m);
        for (const [typed, completed] of [
          ['doc', 'doctor'],
          ['rm bi', 'rm billing'],
          ['rm --force x', 'rm --force x\\$\\(date\\>pwned\\)'],
          ['up --dr', 'up --dry-run'],
          ['up --only files,po', 'up --only files,ports'],
          ['init --template dj', 'init --template django'],
          ['hook install cl', 'hook install claude'],
          ['run -- cat unu', 'run -- cat unusual-file'],
        ]) {
          terminal.type(`\x15wt-env ${typed}\t`);
          await terminal.shows(`wt-env ${completed}`);
        }
        expect(repo.has('pwned')).toBe(false);
      },
    );
  }
});

test('outside a repository there are no names, and no error', async () => {
  expect(await tempRepo().sandbox.ok(['complete-words', '--', 'rm', ''])).toMatchObject({
    stdout: '',
    stderr: '',
  });
});
