import type { ProgressEvent } from '../shared/progress.ts';
import type { Step } from '../shared/steps.ts';
import type { Terminal } from './terminal.ts';

export interface Progress {
  listen(event: ProgressEvent): void;
  /** Whether a step's output was printed in full, and need not be shown again. */
  hasShownOutput(step: Step | undefined): boolean;
  end(): void;
}

export const WAITING = 'Waiting for another wt-env command in this worktree';

export const duration = (milliseconds: number): string =>
  milliseconds < 1000 ? `${Math.round(milliseconds)} ms` : `${(milliseconds / 1000).toFixed(1)} s`;

/** One line an event, for pipes and logs. */
export function plainProgress(terminal: Terminal): Progress {
  const printed = new Set<Step | undefined>();
  return {
    listen(event) {
      if (event.kind === 'waiting') terminal.print([`${WAITING}.`]);
      if (event.kind === 'finished')
        terminal.print([
          `${event.step}: ${event.failed ? 'failed after' : 'done in'} ${duration(event.milliseconds)}`,
        ]);
      // The app's output is in its log, whose end a failure shows.
      if (event.kind !== 'output' || event.step === 'start') return;
      printed.add(event.step);
      terminal.print([`${event.step}| ${event.line}`]);
    },
    hasShownOutput: (step) => printed.has(step),
    end() {},
  };
}
