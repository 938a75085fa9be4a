import { delimiter, dirname } from 'node:path';
import { describe, expect, test } from 'vitest';
import { findProgram, lacks } from '../support/programs.ts';
import { tempRepo } from '../support/sandbox.ts';

describe.each([
  ['direnv', 'allow', '.envrc', 'export A=1\n'],
  ['mise', 'trust', 'mise.toml', '[env]\nA = "1"\n'],
])('K6: %s', (name, verb, file, text) => {
  const program = findProgram(name, [process.env.WT_ENV_TEST_MISE_BIN ?? []].flat());

  test.skipIf(lacks(program, name))(
    'the command that allows a config is printed while it is needed',
    async () => {
      const repo = tempRepo({ '.gitignore': '.envrc\n', [file]: text }, {}, { MISE_OFFLINE: '1' });
      repo.sandbox.env.PATH += delimiter + dirname(program);
      const tree = repo.addWorktree("it's", repo.sandbox.file("home/it's here"));
      const blocked = async () =>
        (await tree.json(['up'])).warnings.filter(({ kind }) => kind === 'not-allowed');
      expect(await blocked()).toEqual([]);

      expect((await repo.exec(program, [verb])).status).toBe(0);
      const [notice, ...others] = await blocked();
      expect([notice.subject, others]).toEqual([file, []]);
      expect((await repo.exec('sh', ['-c', notice.command])).status).toBe(0);
      expect(await blocked()).toEqual([]);
    },
  );
});
