import { readFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { tempRepo } from '../support/sandbox.ts';
import { journalsOf } from '../support/snapshot.ts';

test.each([
  'libsql://shop.invalid?authToken=s3cret',
  '"sqlserver://db.invalid;database=shop;password=s3cret"',
  'ecto://app:s3cret@db.invalid/shop',
  '\'{"host":"db.invalid","database":"shop","password":"s3cret"}\'',
  'op://dev/postgres/s3cret',
  '"encrypted:BDs3cret+/="',
])(
  "git's hook names DATABASE_URL=%s as shared, and holds back setup until the config agrees",
  async (value) => {
    const setup = ['touch ran-setup'];
    const line = `DATABASE_URL=${value}\n`;
    const repo = tempRepo({ 'worktree.env.yaml': { setup } }, { '.env': line });
    await repo.ok(['hook', 'install', 'git']);

    const { stderr } = await repo.exec('git', ['worktree', 'add', '../held']);
    expect(stderr).toContain('Setup did not run: it could change DATABASE_URL');
    expect(stderr).not.toContain('s3cret');
    // Only a database effect connects, and it is journalled before it does.
    const journal = journalsOf(repo.sandbox)
      .map((path) => readFileSync(path, 'utf8'))
      .join();
    expect(journal).toContain('"kind":"env-file"');
    expect(journal).not.toContain('"kind":"database"');
    expect(repo.sandbox.has('held/ran-setup')).toBe(false);
    expect(repo.sandbox.read('held/.env')).toContain(line);

    repo.commit({ 'worktree.env.yaml': { setup, databases: { DATABASE_URL: 'shared' } } });
    const agreed = repo.addWorktree('agreed');
    const { worktree, shared } = await agreed.json(['status']);
    expect([agreed.has('ran-setup'), worktree.databases]).toEqual([true, {}]);
    expect(shared).toEqual([{ kind: 'configured', subject: 'DATABASE_URL' }]);
  },
);
