import { EventEmitter, once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Effect } from '../features/effect-types.ts';
import { kindOf, type ResultOf } from '../features/kinds.ts';
import { stopOwned } from '../features/processes/owned-processes.ts';
import { asWtEnvError } from '../shared/errors.ts';
import type { Notice } from '../shared/notices.ts';
import type { ProgressListener } from '../shared/progress.ts';
import type { Change, Failure, Outcome } from '../shared/reports.ts';
import { STEPS, type Step } from '../shared/steps.ts';
import type { Environment } from '../system/exec.ts';
import type { EffectContext } from './effect.ts';
import type { Entry } from './format.ts';
import { isSameJson, type Journal } from './journal.ts';
import { StepTracker } from './step-tracker.ts';

export interface WalkOptions {
  dryRun?: boolean | undefined;
  /** The steps that may change anything; all of them by default. */
  steps?: readonly Step[];
  present: boolean;
  removing?: boolean | undefined;
  /** Gives up, and names, what cannot be reverted. */
  force?: boolean | undefined;
  /** Databases that other checkouts point at. */
  sparedDatabases?: string[];
  presentLogins?: EffectContext['presentLogins'];
  signal?: AbortSignal | undefined;
  onProgress?: ProgressListener | undefined;
  environment(directory: string): Environment;
}

/** How a list of effects stands after `apply`. */
export type Standing = 'in-place' | 'left-out' | 'failed';

const HEAD_START_MS = 50;

function substanceOf(effect: Effect): object {
  const ignored = ['step', 'label', ...(kindOf(effect).history ?? [])];
  return Object.fromEntries(Object.entries(effect).filter(([field]) => !ignored.includes(field)));
}

/** One command's walk over a journal. Calls of `apply` may overlap; that is how steps run together. */
export class Run {
  readonly warnings: Notice[] = [];
  readonly failures: Failure[] = [];
  private hasFailed = false;
  private readonly leftOut = new Map<string, Effect>();
  private readonly started: Promise<Standing>[] = [];
  private readonly changes = new Map<string, Change>();
  private readonly planned = new Set<string>();
  private readonly ownDatabases: string[];
  private readonly tracker: StepTracker;
  private readonly handOvers = new EventEmitter();
  private readonly cleared = new Map<Step, Promise<void>>();
  private readonly contexts = new Map<Step, EffectContext>();

  constructor(
    readonly journal: Journal,
    readonly options: WalkOptions,
  ) {
    this.tracker = new StepTracker(options.onProgress);
    this.ownDatabases = journal.effectsOf('database').map(({ name }) => name);
  }

  /** Whether an effect was needed and, for any reason, is not in place. */
  get unfinished(): boolean {
    return this.hasFailed || this.leftOut.size > 0;
  }

  get changeCount(): number {
    return this.changes.size;
  }

  /** Forgets that a step's effects were left out, because a better plan for it is coming. */
  replan(step: Step): void {
    for (const [key, effect] of this.leftOut) if (effect.step === step) this.leftOut.delete(key);
  }

  includes(step: Step): boolean {
    return (this.options.steps ?? STEPS).includes(step);
  }

  contextFor(step: Step): EffectContext {
    const { id, repositoryId, root, source, adminDir, commonDir } = this.journal.worktree;
    const { present, removing = false, signal, environment, onProgress } = this.options;
    const context = this.contexts.get(step) ?? {
      ...{ id, repositoryId, root, source, adminDir, commonDir, present, removing, signal, environment },
      ownDatabases: this.ownDatabases,
      sparedDatabases: this.options.sparedDatabases,
      presentLogins: this.options.presentLogins,
      alsoReverted: (label: string) =>
        void this.changes.set(label, { action: 'revert', step, kind: 'derived', label }),
      notify: (notice: Notice) => void this.warnings.push(notice),
      handOver: () => void this.handOvers.emit(step),
      advance: (done: number, total: number) => onProgress?.({ kind: 'advanced', step, done, total }),
      output: (line: string) => onProgress?.({ kind: 'output', step, line }),
    };
    this.contexts.set(step, context);
    return context;
  }

  fail(step: Step, error: unknown): void {
    this.hasFailed = true;
    if (this.options.signal?.aborted) return;
    const { message, hint, output } = asWtEnvError(error);
    // One cause, such as a full disk, may fail thousands of effects.
    const ofStep = this.failures.filter((failure) => failure.step === step);
    if (ofStep.length < 5 && !ofStep.some((failure) => failure.message === message))
      this.failures.push({ step, message, hint, output });
  }

  /** Runs work that is no effect as part of a step, and gives `undefined` if it fails. */
  async attempt<T>(step: Step, work: () => Promise<T>): Promise<T | undefined> {
    try {
      return await this.tracker.track(step, work);
    } catch (error) {
      this.fail(step, error);
      return undefined;
    }
  }

  resultOf<E extends Effect>(effect: E): ResultOf<E> | undefined {
    return this.journal.resultOf(effect);
  }

  private async isInPlace(effect: Effect): Promise<boolean> {
    const entry = this.journal.entries.get(effect.key);
    if (!entry?.done || !isSameJson(substanceOf(entry.effect), substanceOf(effect))) return false;
    return kindOf(effect).inspect(effect, entry.result, this.contextFor(effect.step));
  }

  private record(action: Change['action'], { key, step, kind, label }: Effect): void {
    this.changes.set(key, { action, step, kind, label });
  }

  /** An installer or a copy may outlive a killed client, and must not work beside its successor. */
  private clearLeftovers(step: Step): Promise<void> {
    const { id, root } = this.journal.worktree;
    const clearing = this.cleared.get(step) ?? stopOwned(`${id}/${step}`, root);
    this.cleared.set(step, clearing);
    return clearing;
  }

  private async applyOne(effect: Effect, earlier: Entry | undefined): Promise<void> {
    this.options.signal?.throwIfAborted();
    if (earlier && !earlier.done) await this.clearLeftovers(effect.step);
    try {
      // Servers keep their data through a power cut, so the line that leads teardown to it must too.
      if (effect.kind === 'database') await this.journal.flush();
      const result = await kindOf(effect).apply(effect, this.contextFor(effect.step), earlier);
      this.journal.write([{ done: effect.key, result }]);
      if (effect.kind === 'compose-project') await this.journal.flush();
      this.record('apply', effect);
    } catch (error) {
      const result = (error as { partialResult?: unknown }).partialResult;
      if (result !== undefined) this.journal.write([{ failed: effect.key, result }]);
      throw error;
    }
  }

  /** Brings effects about, all at once. With `allowed` false it only says whether they are in place. */
  apply(effects: Effect[], allowed = true): Promise<Standing> {
    const work = this.applyAll(effects, allowed);
    this.started.push(work);
    return work;
  }

  /**
   * Waits, briefly, until `work` has ended or one of the step's effects has handed over. Reaching a server takes
   * many turns of the event loop, each of which other effects would hold up.
   */
  async giveHeadStart(step: Step, work: Promise<unknown>): Promise<void> {
    await Promise.race([work, once(this.handOvers, step), sleep(HEAD_START_MS, undefined, { ref: false })]);
  }

  /** Waits for everything that was started, so that nothing writes after the lock is gone. */
  async drain(): Promise<void> {
    await Promise.all(this.started);
  }

  private async applyAll(effects: Effect[], allowed: boolean): Promise<Standing> {
    let standing: Standing = 'in-place';
    const failed = (step: Step, error: unknown): void => {
      this.fail(step, error);
      standing = 'failed';
    };
    const due: Effect[] = [];
    const sort = async (effect: Effect): Promise<void> => {
      this.planned.add(effect.key);
      const mayChange = allowed && this.includes(effect.step);
      try {
        if (await this.isInPlace(effect)) return;
      } catch (error) {
        if (mayChange) return failed(effect.step, error);
      }
      if (mayChange) return void due.push(effect);
      this.leftOut.set(effect.key, effect);
      if (standing === 'in-place') standing = 'left-out';
    };
    await Promise.all(effects.map(sort));
    if (this.options.dryRun) {
      for (const effect of due) this.record('apply', effect);
      return standing;
    }

    const earlier = due.map(({ key }) => this.journal.entries.get(key));
    try {
      if (due.length > 0) this.journal.setNote('ready', false);
      this.journal.write(
        due.map((begin, index) => ({
          begin,
          result: earlier[index]?.failed ? undefined : earlier[index]?.result,
        })),
      );
    } catch (error) {
      failed(due[0]?.step ?? 'env', error);
      return standing;
    }
    await Promise.all(
      due.map((effect, index) =>
        this.tracker
          .track(effect.step, () => this.applyOne(effect, earlier[index]))
          .catch((error) => failed(effect.step, error)),
      ),
    );
    return standing;
  }

  /** Does a recorded effect's work again, in another way than its `apply`. It is unfinished meanwhile. */
  async redo(effect: Effect, work: (context: EffectContext) => Promise<unknown>): Promise<void> {
    await this.attempt(effect.step, async () => {
      await this.clearLeftovers(effect.step);
      this.journal.write([{ begin: effect, result: this.journal.resultOf(effect) }]);
      this.journal.write([{ done: effect.key, result: await work(this.contextFor(effect.step)) }]);
      this.record('apply', effect);
    });
  }

  /** Recorded effects that this run has not asked for. */
  unplanned(): Effect[] {
    return [...this.journal.entries.values()]
      .map(({ effect }) => effect)
      .filter(({ key }) => !this.planned.has(key));
  }

  /** With `isOurs` false the effect only leaves the journal, and what it made stays. */
  async revert(effect: Effect, isOurs = true): Promise<boolean> {
    const entry = this.journal.entries.get(effect.key);
    const kind = kindOf(effect);
    let stays = !isOurs;
    const undo = async (): Promise<boolean> => {
      this.options.signal?.throwIfAborted();
      this.journal.setNote('ready', false);
      if (kind.revertsInSteps) this.journal.write([{ begin: effect, result: entry?.result }]);
      try {
        if (entry && isOurs && (kind.livesIn === 'machine' || this.options.present))
          await kind.revert(entry, this.contextFor(effect.step));
      } catch (error) {
        if (!this.options.force || this.options.signal?.aborted) throw error;
        this.warnings.push({ kind: 'given-up', subject: effect.label, detail: asWtEnvError(error).message });
        stays = true;
      }
      this.journal.write([{ reverted: effect.key }]);
      return true;
    };
    if (!this.options.dryRun && !(await this.attempt(effect.step, undo))) return false;
    if (!stays) this.record('revert', effect);
    return true;
  }

  outcome(): Outcome {
    this.tracker.flush();
    const { warnings, failures } = this;
    return {
      version: 1,
      dryRun: this.options.dryRun ?? false,
      changes: [...this.changes.values()],
      warnings,
      failures,
    };
  }
}
