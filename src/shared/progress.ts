import type { Step } from './steps.ts';

/** A step of `up`, or the start of the app. */
export type Stage = Step | 'start';

export type ProgressEvent =
  | { kind: 'waiting' }
  | { kind: 'started'; step: Stage }
  | { kind: 'advanced'; step: Stage; done: number; total: number }
  | { kind: 'output'; step: Stage; line: string }
  | { kind: 'finished'; step: Stage; failed: boolean; milliseconds: number };

export type ProgressListener = (event: ProgressEvent) => void;
