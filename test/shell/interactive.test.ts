import { rmSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { lacksTmux, openTerminal } from '../onboarding/terminal.ts';
import { activation, lacksShell, sandboxWithTools, word } from './support.ts';

/** Each has a prompt that shows the last status, and a `cd` of the user's own. */
const START_UP = {
  bash: [
    '.bashrc',
    'cd() { builtin cd "$@" && echo "own cd"; }',
    `PROMPT_COMMAND=('PS1="[$?]> "' ':')`,
    'eval "$(direnv hook bash)"',
    'set -u',
  ],
  zsh: [
    '.zshrc',
    'cd() { builtin cd "$@" && echo "own cd"; }',
    "PS1='[%?]> '",
    'eval "$(direnv hook zsh)"',
    'set -u',
  ],
  fish: [
    '.config/fish/config.fish',
    'function cd; builtin cd $argv; and echo "own cd"; end',
    'function fish_prompt; echo "[$status]> "; end',
    'direnv hook fish | source',
  ],
};

describe.each(Object.keys(START_UP))('%s in a terminal', (shell) => {
  test.skipIf(lacksTmux() || lacksShell(shell) || lacksShell('direnv'))(
    "works beside direnv and the user's own hooks, and notices at the prompt what changed elsewhere",
    async () => {
      const sandbox = sandboxWithTools({ DIRENV_LOG_FORMAT: '' });
      const [file, ...lines] = START_UP[shell];
      sandbox.write({
        [`home/${file}`]: `${[...lines, activation(shell), activation(shell)].join('\n')}\n`,
        // Without this folder, fish starts a job that reads every manual page.
        'home/.local/share/fish/generated_completions/.keep': '',
      });
      const repo = sandbox.repository(
        { '.envrc': 'export PORT=3000 PLACE="${PWD##*/}"\nPATH_add tools\n' },
        { '.env': 'PORT=3000\n' },
      );
      const tree = await repo.provision('auth');
      const { PORT } = tree.values();
      await repo.exec('direnv', ['allow']);
      const terminal = openTerminal(sandbox, shell === 'zsh' ? 'zsh -d' : shell);
      await terminal.shows('[0]>');
      let count = 0;
      const enter = async (line) => {
        terminal.type(`${line} > "$HOME/out"; echo "done-"${++count}\n`);
        await terminal.shows(new RegExp(`done-${count}\\n[^]*\\]>$`));
        return sandbox.read('home/out').trim();
      };

      await enter('dump before');
      expect(await enter(`cd ${word(tree)} && show PORT`)).toBe(PORT);
      await enter('direnv allow');
      expect(await enter('show PORT PLACE')).toBe(`${PORT} auth`);
      await enter(`cd ${word(repo)}`);
      expect(await enter('show PORT PLACE WT_NAME')).toBe('3000 shop -');
      await enter(`cd ${word(tree)}`);
      expect(await enter('show PORT PLACE')).toBe(`${PORT} auth`);
      await enter(`cd ${word(sandbox)}`);
      await enter('dump after');
      expect(sandbox.read('home/after')).toBe(sandbox.read('home/before'));
      expect(terminal.screen().match(/^own cd$/gm)).toHaveLength(1);

      await enter(`cd ${word(tree)}`);
      terminal.type('sh -c "exit 7"\n');
      await terminal.shows(/\[7\]>$/);
      rmSync(sandbox.state, { recursive: true });
      await enter('true');
      expect(await enter('node -p process.env.PORT')).toBe('3000');
      expect(terminal.screen().match(/^wt-env: .*/gm)).toEqual([expect.stringContaining('Run: wt-env up')]);
    },
  );
});
