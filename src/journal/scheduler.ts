import type { Effect } from '../features/index.ts';
import type { Applier, Status } from './applier.ts';
import { isSameJson } from './journal.ts';
import type { Plan, Task } from './plan.ts';

/** `news`: it has given `up` something to plan with. `deferred`: it waits for that next plan. */
type Progress = Status | 'news' | 'deferred';

/** A server that is slow to answer must not hold up the other tasks. */
const MAX_HEAD_START_MS = 60;

/**
 * Applies plans. It alone decides what runs when, and what is left out: for a skipped step, a failed
 * prerequisite, an untrusted commit, or data that is not private yet.
 */
export class Scheduler {
  /** Whether the last plan had an effect that is not in place. */
  isUnfinished = false;
  private readonly begun = new Map<string, { effects: Effect[]; status: Promise<Status> }>();
  private readonly running: Promise<unknown>[] = [];

  private headStart: Promise<void> | undefined;

  constructor(
    private readonly applier: Applier,
    private readonly isTrusted: boolean,
  ) {}

  /**
   * Starts every task whose turn has come. If some bring news, it gives those at once, and the others go on
   * into the next plan. Otherwise it gives none, when all are done.
   */
  async apply(plan: Plan): Promise<Task[]> {
    const tasks = new Map(plan.tasks.map((task) => [task.name, task]));
    const started = new Map<string, Promise<Progress>>();
    const progressOf = (name: string): Promise<Progress> => {
      const task = tasks.get(name);
      if (!task) throw new Error(`The plan has no task "${name}".`);
      const progress = started.get(name) ?? this.perform(task, plan, progressOf, () => news);
      started.set(name, progress);
      return progress;
    };
    const leader = plan.tasks.find(({ hasHeadStart }) => hasHeadStart);
    if (leader) this.headStart ??= this.untilHandedOver(() => progressOf(leader.name));
    const informers = plan.tasks.filter(({ informsPlan, isUndecided }) => informsPlan || isUndecided);
    const news = Promise.all(informers.map(({ name }) => progressOf(name))).then((progress) => {
      const found = informers.filter((_task, index) => progress[index] === 'news');
      if (found.length === 0) this.announce(plan);
      return found;
    });
    const all = Promise.all(plan.tasks.map(({ name }) => progressOf(name)));
    this.running.push(all.catch(() => {}));
    if ((await news).length === 0)
      this.isUnfinished = (await all).some((progress) => progress !== 'in-place') || this.applier.hasFailed;
    return news;
  }

  /** Waits for all that was started, so that nothing writes once the worktree's lock is gone. */
  async drain(): Promise<void> {
    await Promise.allSettled([...this.running, ...[...this.begun.values()].map(({ status }) => status)]);
  }

  private untilHandedOver(start: () => Promise<unknown>): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, MAX_HEAD_START_MS);
      const end = (): void => resolve(clearTimeout(timer));
      this.applier.onHandedOver = end;
      start().then(end, end);
    });
  }

  private announce({ warnings = [], failures = [] }: Plan): void {
    this.applier.warnings.push(...warnings);
    for (const { step, error } of failures) this.applier.fail(step, error);
  }

  private async perform(
    task: Task,
    { tasks }: Plan,
    progressOf: (name: string) => Promise<Progress>,
    news: () => Promise<Task[]>,
  ): Promise<Progress> {
    const { effects = [], runsBranchCode, notes } = task;
    const namesOf = (test: (other: Task) => unknown): string[] => tasks.filter(test).map(({ name }) => name);
    const first = namesOf(({ goesFirst }) => goesFirst && !task.goesFirst);
    // The project's commands get their environment from the notes.
    const noted = namesOf((other) => runsBranchCode && other.notes);
    const privacy = namesOf(
      ({ makesPrivate }) => runsBranchCode && (makesPrivate === 'names' || makesPrivate === runsBranchCode),
    );
    const awaitAll = (...names: string[]): Promise<Progress[]> => Promise.all(names.map(progressOf));
    const [earlier, mustNotFail, required] = await Promise.all([
      awaitAll(...first, ...noted, ...(task.after ?? [])),
      awaitAll(...(task.unlessFailed ?? [])),
      awaitAll(...privacy, ...(task.requires ?? [])),
    ]);
    const isWaiting = (progress: Progress): boolean => progress === 'news' || progress === 'deferred';
    if ([...earlier, ...mustNotFail, ...required].some(isWaiting)) return 'deferred';
    if (task.isUndecided) return 'news';
    if ((runsBranchCode || notes) && (await news()).length > 0) return 'deferred';

    const { applier } = this;
    if (!task.hasHeadStart && !task.goesFirst && effects.length > 0) await this.headStart;
    const isAllowed =
      !task.isBlocked &&
      (this.isTrusted || !runsBranchCode) &&
      !(task.stopsAtAnyFailure && applier.hasFailed) &&
      !mustNotFail.includes('failed') &&
      required.every((progress) => progress === 'in-place');
    applier.writeNotes((isAllowed ? notes : task.fallbackNotes) ?? {});
    const reverts = isAllowed ? (task.reverts ?? []).filter(({ step }) => applier.includes(step)) : [];
    const changesBefore = applier.countChanges([...effects, ...reverts]);
    for (const effect of reverts) await applier.revert(effect);
    const status = await this.applyOnce(task.name, effects, isAllowed);

    const wasAskedFor =
      this.isTrusted && !applier.hasFailed && effects.some(({ step }) => applier.includes(step));
    if (status === 'left-out' && wasAskedFor && task.whenLeftOut) applier.warn(task.whenLeftOut);
    return task.informsPlan && applier.countChanges([...effects, ...reverts]) > changesBefore
      ? 'news'
      : status;
  }

  /** A later plan repeats most tasks of the one before, and they may still be running. */
  private async applyOnce(name: string, effects: Effect[], isAllowed: boolean): Promise<Status> {
    const earlier = this.begun.get(name);
    const isRepeat = earlier && isSameJson(earlier.effects, effects);
    if (isRepeat && (await earlier.status) !== 'left-out') return earlier.status;
    const status = Promise.resolve(earlier?.status).then(() => this.applier.apply(effects, isAllowed));
    this.begun.set(name, { effects, status });
    return status;
  }
}
