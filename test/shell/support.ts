import { findProgram, lacks } from '../support/programs.ts';
import { Sandbox } from '../support/sandbox.ts';

export const lacksShell = (shell) => lacks(findProgram(shell), shell);

export const activation = (shell) =>
  shell === 'fish' ? 'wt-env activate fish | source' : `eval "$(wt-env activate ${shell})"`;

/** Quotes a path alike for all three shells. */
export const word = ({ path }) => `"${path}"`;

/** `show NAME...` prints variables as a command gets them, and `dump FILE` saves the whole environment. */
export function sandboxWithTools(env = {}) {
  return new Sandbox(env).write({
    'bin/show': '#!/bin/sh\nfor name; do printf "%s " "$(printenv "$name" || echo -)"; done; echo\n',
    'bin/dump': `#!/bin/sh\nenv -0 | tr '\\n\\0' '~\\n' | grep -Ev '^(_|PWD|OLDPWD|SHLVL|WT_ENV_ACTIVATED)=' | sort > "$HOME/$1"\n`,
  });
}

/** Runs lines in an activated shell that shows no prompt. Gives the lines of its output. */
export async function runActivated(shell, directory, lines, env = {}) {
  const strict = shell === 'fish' ? [] : ['set -eu'];
  const script = [...strict, activation(shell), ...lines].join('\n');
  const { stdout, stderr, status } = await directory.exec(shell, ['-c', script], { env });
  const linesOf = (text) =>
    text
      .split('\n')
      .slice(0, -1)
      .map((line) => line.trimEnd());
  return { status, out: linesOf(stdout), notes: linesOf(stderr) };
}
