import { expect, test } from 'vitest';
import { tempRepo } from '../support/sandbox.ts';

test('up --dry-run lists exactly the changes that the real run then makes', async () => {
  const repo = tempRepo(
    {
      '.gitignore': '.env\n*.db\nkeys/\nmodels/\n',
      'worktree.env.yaml': {
        include: ['.env', 'keys/'],
        symlink: ['models'],
        install: 'true',
        setup: ['true'],
      },
    },
    { '.env': 'PORT=3000\nDATABASE_URL=file:./dev.db\n', 'dev.db': '', 'keys/a/key': 'k', 'models/m': 'm' },
  );
  const tree = repo.addWorktree('auth');
  const changesOf = async (...flags) =>
    (await tree.json(['up', ...flags])).changes.map(({ kind, label }) => `${kind} ${label}`).sort();
  const planned = await changesOf('--dry-run');
  expect(planned.length).toBeGreaterThan(10);
  expect(await changesOf()).toEqual(planned);
});
