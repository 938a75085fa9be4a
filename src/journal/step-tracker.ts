import type { ProgressListener } from '../shared/progress.ts';
import type { Step } from '../shared/steps.ts';

interface Activity {
  began: number;
  ended: number;
  running: number;
  total: number;
  failed: boolean;
  timer?: NodeJS.Timeout;
}

/** A step often resumes within moments, in the next round. It is shown as finished only after a pause. */
const PAUSE_MS = 150;
const MANY_EFFECTS = 200;

/** Turns the overlapping work of many effects into one start and one finish a step. */
export class StepTracker {
  private readonly active = new Map<Step, Activity>();

  constructor(private readonly listener: ProgressListener | undefined) {}

  async track<T>(step: Step, work: () => Promise<T>): Promise<T> {
    if (!this.listener) return work();
    const activity = this.active.get(step) ?? {
      began: performance.now(),
      ended: 0,
      running: 0,
      total: 0,
      failed: false,
    };
    if (!this.active.has(step)) this.listener({ kind: 'started', step });
    this.active.set(step, activity);
    clearTimeout(activity.timer);
    activity.running++;
    activity.total++;
    try {
      return await work();
    } catch (error) {
      activity.failed = true;
      throw error;
    } finally {
      const { total } = activity;
      activity.running--;
      activity.ended = performance.now();
      if (total > MANY_EFFECTS)
        this.listener({ kind: 'advanced', step, done: total - activity.running, total });
      if (activity.running === 0)
        activity.timer = setTimeout(() => this.finish(step, activity), PAUSE_MS).unref();
    }
  }

  private finish(step: Step, { began, ended, failed, timer }: Activity): void {
    clearTimeout(timer);
    this.active.delete(step);
    this.listener?.({ kind: 'finished', step, failed, milliseconds: ended - began });
  }

  flush(): void {
    for (const [step, activity] of this.active) this.finish(step, activity);
  }
}
