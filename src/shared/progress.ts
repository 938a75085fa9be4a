import type { Step } from './steps.ts';

export type ProgressEvent =
  | { kind: 'waiting' }
  | { kind: 'started'; step: Step }
  | { kind: 'advanced'; step: Step; done: number; total: number }
  | { kind: 'output'; step: Step; line: string }
  | { kind: 'finished'; step: Step; failed: boolean; milliseconds: number };

export type ProgressListener = (event: ProgressEvent) => void;
