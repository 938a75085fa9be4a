import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Applier } from '../../src/journal/applier.ts';
import { Journal } from '../../src/journal/journal.ts';
import { Scheduler } from '../../src/journal/scheduler.ts';
import { Sandbox } from '../support/sandbox.ts';

/** A scheduler over a real journal, with kinds of effect that only log their keys. */
function schedule({ isTrusted = true, ...options } = {}) {
  const sandbox = new Sandbox();
  vi.stubEnv('XDG_STATE_HOME', sandbox.env.XDG_STATE_HOME);
  onTestFinished(() => vi.unstubAllEnvs());
  const places = {
    root: sandbox.path,
    source: sandbox.path,
    adminDir: sandbox.path,
    repositoryDir: sandbox.path,
  };
  const journal = Journal.create({ id: 'a'.repeat(12), repositoryId: 'b'.repeat(12), ...places });
  const log = [];
  const plain = {
    inspect: () => true,
    async apply({ key, fails, isSlow, isData }, context) {
      if (isSlow) await sleep(30);
      if (fails) throw new Error(`${key} broke`);
      if (isData) context.replacingData();
      log.push(key);
    },
  };
  const kinds = { plain, dependent: { ...plain, restsOnData: true } };
  const applier = new Applier(journal, { kinds, context: { present: true }, ...options });
  return { log, journal, applier, scheduler: new Scheduler(applier, isTrusted) };
}

const task = (name, conditions = {}, fields = {}) => ({
  name,
  effects: [{ kind: 'plain', key: name, label: name, step: 'files', ...fields }],
  ...conditions,
});

const PRIVATE = (fields) => [
  task('script', { runsBranchCode: 'data' }),
  task('installer', { runsBranchCode: 'names' }),
  task('clone', { makesPrivate: 'data' }, { isSlow: true, step: 'databases', ...fields }),
  task('env', { makesPrivate: 'names' }),
];

test("the branch's code waits for as much privacy as it needs, without naming any task", async () => {
  const { log, scheduler } = schedule();
  await scheduler.apply({ tasks: PRIVATE() });
  expect([log, scheduler.isUnfinished]).toEqual([['env', 'installer', 'clone', 'script'], false]);
});

test.each([
  ['its data failed', {}, { fails: true }, ['env', 'installer']],
  ["its data's step is skipped", { steps: ['files'] }, {}, ['env', 'installer']],
  ['the commit is not trusted', { isTrusted: false }, {}, ['env', 'clone']],
])("the branch's code is left out when %s", async (_why, options, fields, applied) => {
  const { log, scheduler } = schedule(options);
  await scheduler.apply({ tasks: PRIVATE(fields) });
  expect([log, scheduler.isUnfinished]).toEqual([applied, true]);
});

test('after only orders, unlessFailed stops at a failure, and requires stops at a skip too', async () => {
  const { log, scheduler } = schedule({ steps: ['files'] });
  const dependents = ['after', 'unlessFailed', 'requires'].flatMap((relation) =>
    ['broken', 'skipped'].map((other) => task(`${relation} ${other}`, { [relation]: [other] })),
  );
  await scheduler.apply({
    tasks: [...dependents, task('broken', {}, { fails: true }), task('skipped', {}, { step: 'env' })],
  });
  expect(log.sort()).toEqual(['after broken', 'after skipped', 'unlessFailed skipped']);
});

test('news defers what depends on it, and the next plan takes over the work that is still running', async () => {
  const { log, scheduler } = schedule();
  const plan = {
    tasks: [
      task('clone', {}, { isSlow: true }),
      task('ports', { informsPlan: 'result' }),
      task('env', { after: ['ports'] }),
      task('script', { runsBranchCode: 'names' }),
    ],
  };
  expect((await scheduler.apply(plan)).map(({ name }) => name)).toEqual(['ports']);
  expect(log).not.toContain('env');
  expect(log).not.toContain('script');
  expect(await scheduler.apply(plan)).toEqual([]);
  expect(log.sort()).toEqual(['clone', 'env', 'ports', 'script']);
});

test('what rests on data is applied again after any data is made afresh, and only then', async () => {
  const { log, applier } = schedule();
  const setup = task('setup', { runsBranchCode: 'data' }, { kind: 'dependent' });
  const data = (name) => task(name, { makesPrivate: 'data' }, { isData: true });
  for (const tasks of [[data('first')], [data('first')], [data('first'), data('second')]])
    await new Scheduler(applier, true).apply({ tasks: [...tasks, setup] });
  expect(log).toEqual(['first', 'setup', 'second', 'setup']);
});

test('a dry run lists the effects of the plan, and applies and records nothing', async () => {
  const { log, scheduler, applier, journal } = schedule({ dryRun: true });
  await scheduler.apply({ tasks: [...PRIVATE(), { name: 'note', notes: { teardown: [] } }] });
  expect(
    applier
      .outcome()
      .changes.map(({ label }) => label)
      .sort(),
  ).toEqual(['clone', 'env', 'installer', 'script']);
  expect([log, journal.entries.size, journal.note('teardown')]).toEqual([[], 0, undefined]);
});
