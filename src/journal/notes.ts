import type { App, EnvFile } from '../config/types.ts';
import type { ComposeCommand, ComposeModel } from '../features/compose/model.ts';
import type { EngineName } from '../features/databases/address.ts';
import type { Moves } from '../features/env/plan/moves.ts';
import type { SharedNotice } from '../shared/notices.ts';
import type { Resources } from '../shared/reports.ts';
import type { Journal } from './journal.ts';

/** What `run` and `env` need, so that they read neither the config nor the repository. */
export interface RecordedValues {
  names: string[];
  /** Files that we cannot edit have their variables here. The others are read afresh, hand edits and all. */
  files: Pick<EnvFile, 'path' | 'directory' | 'mode' | 'role' | 'variables' | 'loader' | 'isOverlay'>[];
  /** The names that some program would read from a tracked file. */
  exposed?: string[];
  /** What the shell said of the cloned databases, as the main checkout has it. */
  fromShell?: Record<string, string>;
  moves: Moves;
  apps: App[];
  engineHint?: EngineName | undefined;
  /** Whether the env files carry these values. */
  landed: boolean;
}

/** Compose's model as the main checkout's values give it, kept so that an unchanged project costs no call. */
export interface ResolvedStack {
  fingerprint: string;
  program: string[];
  model: ComposeModel;
}

export type Summary = Omit<Resources, 'shared'> & { shared: SharedNotice[]; start: string[] };

/** What a journal keeps beside its effects. Part of the journal's format. */
interface Notes {
  /** False from the start of a run that changes something until one finishes. */
  ready: boolean;
  summary: Summary;
  compose: ComposeCommand;
  values: RecordedValues;
  teardown: string[];
  stack: ResolvedStack;
}

export const readNote = <K extends keyof Notes>(journal: Journal, name: K): Notes[K] | undefined =>
  journal.note(name) as Notes[K] | undefined;

export const writeNote = <K extends keyof Notes>(journal: Journal, name: K, value: Notes[K]): void =>
  journal.setNote(name, value);
