import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, symlinkSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { PROJECT, tempRepo } from '../support/sandbox.ts';
import { effectSandbox, privateCopy, worktreeContext } from './harness.ts';

/** In a process of its own, as an app is: SQLite's locks do not hold within one. */
const program = (path, code) => [
  '-e',
  `const db = new (require(${JSON.stringify(join(PROJECT, 'node_modules/libsql'))}))(${JSON.stringify(path)}); ${code}`,
];

function setUp(place = (root) => join(root, 'data/dev.db')) {
  const sandbox = effectSandbox();
  const source = sandbox.file("it's main?/dev #1.db");
  mkdirSync(dirname(source));
  const context = worktreeContext(sandbox);
  const address = { engine: 'sqlite', host: '', port: 0, name: source, options: {} };
  async function run(path, sql) {
    const { stdout, stderr } = await sandbox.exec(
      process.execPath,
      program(path, `db.exec(${JSON.stringify(sql)})`),
    );
    expect(stdout + stderr).toBe('');
  }
  return { sandbox, source, context, run, copy: privateCopy(address, place(context.root, source), context) };
}

function column(path, sql) {
  const db = new Database(path);
  const values = db.prepare(sql).raw().all().flat();
  db.close();
  return values;
}

const NOTES = "create table notes (body); insert into notes values ('first'); pragma user_version = 7";

test.each([
  ['in the worktree', undefined],
  ['beside the source', (_, source) => `${source}_auth`],
])('a clone %s diverges, is reset and goes without a trace', async (_, place) => {
  const { source, run, copy, context } = setUp(place);
  await run(source, NOTES);
  const before = readFileSync(source);
  await copy.apply();
  await run(copy.name, "insert into notes values ('mine')");
  await copy.apply();
  expect(await copy.inspect()).toBe(true);
  expect(column(copy.name, 'select body from notes')).toEqual(['first', 'mine']);
  await copy.reset();
  expect(column(copy.name, 'select body, user_version from notes, pragma_user_version')).toEqual([
    'first',
    7,
  ]);
  expect(statSync(copy.name).mode).toBe(statSync(source).mode);
  await copy.revert();
  expect(readdirSync(context.root)).toEqual([]);
  expect(readdirSync(dirname(source))).toEqual(['dev #1.db']);
  expect(readFileSync(source)).toEqual(before);
});

test('writes that are still in the WAL are in the clone, and stay in the WAL of the source', async () => {
  const { sandbox, source, copy } = setUp();
  const killed = `db.exec("pragma journal_mode = wal; ${NOTES}"); process.kill(process.pid, 'SIGKILL')`;
  await sandbox.exec(process.execPath, program(source, killed));
  const files = () => [readFileSync(source), readFileSync(`${source}-wal`)];
  const before = files();
  await copy.apply();
  expect(readdirSync(dirname(copy.name))).toEqual(['dev.db']);
  expect(column(copy.name, 'select body, journal_mode from notes, pragma_journal_mode')).toEqual([
    'first',
    'wal',
  ]);
  expect(files()).toEqual(before);
});

test.each(['wal', 'delete'])(
  'with a writer running in journal mode %s, the clone is of one instant',
  async (mode) => {
    const { sandbox, source, run, copy } = setUp();
    await run(source, `pragma journal_mode = ${mode}; create table debits (n); create table credits (n)`);
    const write =
      "db.exec('begin immediate; insert into debits values (1); insert into credits values (1); commit')";
    const loop = `db.exec('pragma busy_timeout = 30000'); setInterval(() => { ${write}; console.log() }, 2)`;
    const writer = sandbox.start(process.execPath, program(source, loop));
    await once(writer.child.stdout, 'data');
    await copy.apply();
    await once(writer.child.stdout, 'data');
    const [debits, credits] = column(
      copy.name,
      'select (select count(*) from debits), (select count(*) from credits)',
    );
    expect(debits).toBe(credits);
    expect(debits).toBeGreaterThan(0);
    expect(writer.output.stderr).toBe('');
  },
);

test('a source that does not exist gives an empty database, and is not created', async () => {
  const { source, copy, context } = setUp();
  await copy.apply();
  expect(column(copy.name, 'select name from sqlite_schema')).toEqual([]);
  expect(context.notices).toEqual([{ kind: 'source-database-missing', subject: source }]);
  expect(existsSync(source)).toBe(false);
});

test('a source that is no database fails a reset, and the old data stays', async () => {
  const { sandbox, source, run, copy } = setUp();
  await run(source, NOTES);
  await copy.apply();
  sandbox.write({ "it's main?/dev #1.db": 'not a database, but long enough to look like one at first' });
  await expect(copy.reset()).rejects.toThrow('not a database');
  expect(column(copy.name, 'select body from notes')).toEqual(['first']);
  expect(readdirSync(dirname(copy.name))).toEqual(['dev.db']);
});

test('a file that the worktree already had is used as it is, and stays', async () => {
  const { run, copy } = setUp((root) => join(root, 'dev.db'));
  await run(copy.name, NOTES);
  await copy.apply();
  await expect(copy.reset()).rejects.toThrow("without this worktree's mark");
  await copy.revert();
  expect(column(copy.name, 'select body from notes')).toEqual(['first']);
});

test('a file of the planned name outside the worktree is neither used nor dropped', async () => {
  const { run, copy } = setUp((_, source) => `${source}_auth`);
  await run(copy.name, NOTES);
  await expect(copy.apply()).rejects.toThrow("without this worktree's mark");
  await copy.revert();
  expect(existsSync(copy.name)).toBe(true);
});

test("a linked directory leads no write or delete into the main checkout's", async () => {
  const { source, run, copy, context } = setUp((root) => join(root, 'data/dev #1.db'));
  await run(source, NOTES);
  await copy.apply();
  renameSync(join(context.root, 'data'), join(context.root, 'aside'));
  symlinkSync(dirname(source), join(context.root, 'data'));
  await expect(copy.apply()).rejects.toThrow('link');
  await copy.revert();
  expect(column(source, 'select body from notes')).toEqual(['first']);
});

test('after the worktree has gone, a file at its old path is left to its successor', async () => {
  const { copy, context } = setUp();
  await copy.apply();
  await privateCopy(copy.effect.source, copy.name, { ...context, present: false }).revert();
  expect(existsSync(copy.name)).toBe(true);
});

const setAsideIn = (warnings) =>
  warnings.filter(({ kind }) => kind === 'set-aside').map(({ detail }) => detail);

test.each([[['down']], [['db', 'reset']], [['rm', '.']]])(
  'a file that was moved over the clone is recoverable after %j',
  async (args) => {
    const repo = tempRepo({ '.gitignore': '.env*\n*.db*\n' }, { '.env': 'DATABASE_URL=file:dev.db\n' });
    await repo.exec(process.execPath, program('dev.db', `db.exec("${NOTES}")`));
    await repo.exec(process.execPath, program('only.db', `db.exec("${NOTES.replace('first', 'only')}")`));
    const tree = await repo.provision('auth');
    renameSync(repo.file('only.db'), tree.file('dev.db'));
    const [folder] = setAsideIn((await tree.json(args)).warnings);
    expect(column(join(folder, 'dev.db'), 'select body from notes')).toEqual(['only']);
  },
);

test('writes that are only in the WAL of a clone outside the worktree are recoverable after gc', async () => {
  const repo = tempRepo();
  const source = repo.sandbox.file('shop.db');
  await repo.exec(process.execPath, program(source, `db.exec("pragma journal_mode = wal; ${NOTES}")`));
  const tree = await repo.write({ '.env': `DATABASE_URL=sqlite:///${source}\n` }).provision('auth');
  const clone = tree.values().DATABASE_URL.replace('sqlite:///', '');
  const killed = `db.exec("insert into notes values ('mine')"); process.kill(process.pid, 'SIGKILL')`;
  await repo.exec(process.execPath, program(clone, killed));
  repo.git('worktree', 'remove', tree.path);
  const { stdout, stderr } = await repo.ok(['gc']);
  const [name] = readdirSync(join(repo.sandbox.state, 'removed'));
  expect(stdout + stderr).toContain(name);
  expect(existsSync(clone)).toBe(false);
  expect(
    column(join(repo.sandbox.state, 'removed', name, basename(clone)), 'select body from notes'),
  ).toEqual(['first', 'mine']);
});

test('a clone that was only read is deleted', async () => {
  const { source, run, copy, context } = setUp();
  await run(source, `pragma journal_mode = wal; ${NOTES}`);
  await copy.apply();
  await run(copy.name, 'select * from notes');
  await copy.revert();
  expect(context.notices).toEqual([]);
  expect(readdirSync(context.root)).toEqual([]);
});

test("test runners' files go with a clone outside the worktree, and a backup is kept and named", async () => {
  const { sandbox, copy, context } = setUp((root) => join(root, '../../data/dev_k3f9q2.db'));
  await copy.apply();
  const files = ['dev_k3f9q2.db-0', 'dev_k3f9q2.db-0-wal', 'test_dev_k3f9q2_1..db', 'dev_k3f9q2.db.bak'];
  sandbox.at('data').write(Object.fromEntries(files.map((name) => [name, 'data'])));
  await copy.revert();
  expect(readdirSync(sandbox.file('data'))).toEqual(['dev_k3f9q2.db.bak']);
  expect(context.notices).toContainEqual({ kind: 'kept-database', subject: `${copy.name}.bak` });
});

test("db reset --from takes another worktree's file", async () => {
  const repo = tempRepo({ '.gitignore': '.env*\n*.db*\n' }, { '.env': 'DATABASE_URL=file:dev.db\n' });
  await repo.exec(process.execPath, program('dev.db', `db.exec("${NOTES}")`));
  const [mine, theirs] = [await repo.provision('mine'), await repo.provision('theirs')];
  await theirs.exec(process.execPath, program('dev.db', `db.exec("insert into notes values ('theirs')")`));
  await mine.ok(['db', 'reset', '--from', 'theirs']);
  expect(column(mine.file('dev.db'), 'select body from notes')).toEqual(['first', 'theirs']);
});
