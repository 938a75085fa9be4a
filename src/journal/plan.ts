import type { Effect } from '../features/index.ts';
import type { Notice, SharedNotice } from '../features/notices.ts';
import type { Step } from '../shared/steps.ts';
import type { Notes } from './notes.ts';
/** A root-relative path that a task is about to create. A directory ends in a slash. */
export interface NewPath {
  path: string;
  step: Step;
  /** It is there already, and only needs the git config that comes with the worktree's own ignore rules. */
  isTracked?: boolean;
}

/** What keeps the branch's code off the main checkout's databases: private `names` in the env files, then private `data`. */
export type Privacy = 'names' | 'data';

/** Effects that are applied together, with the conditions for that. Tasks refer to each other by name. */
export interface Task {
  name: string;
  effects?: Effect[];
  /** Recorded effects that are no longer wanted. */
  reverts?: Effect[];
  creates?: NewPath[];

  /** Every task without this flag waits for it. */
  goesFirst?: boolean;
  /** It waits for these. */
  after?: string[];
  /** It waits for these, and is left out if one of them has failed. */
  unlessFailed?: string[];
  /** It waits for these, and is left out unless all of them are in place. */
  requires?: string[];
  /** It is left out once anything has failed. */
  stopsAtAnyFailure?: boolean;
  /** The plan already knows that it must be left out. */
  isBlocked?: boolean;
  /** Said when it is left out though its step was asked for, the commit is trusted and nothing has failed. */
  whenLeftOut?: Notice;

  makesPrivate?: Privacy | undefined;
  /** It runs only on a trusted commit, and only when every task that gives this much privacy is in place. */
  runsBranchCode?: Privacy;

  /** When it changes something, `up` plans again with its `result`, or looks at the changed `files` first. */
  informsPlan?: 'result' | 'files';
  /** It can be planned only after another look, which `up` takes once the tasks that it waits for are done. */
  isUndecided?: boolean;
  /** It draws on a small pool, so removed worktrees give theirs back first. */
  isScarce?: boolean;

  /** Written to the journal if the task's conditions hold; else `fallbackNotes` are. */
  notes?: Partial<Notes>;
  fallbackNotes?: Partial<Notes>;
}

/** What `up` is going to do, and to say. */
export interface Plan {
  tasks: Task[];
  shared?: SharedNotice[];
  warnings?: Notice[];
  /** Faults that stop one step and let the others go on. */
  failures?: { step: Step; error: unknown }[];
}

export const mergePlans = (plans: Plan[]): Required<Plan> => ({
  tasks: plans.flatMap(({ tasks }) => tasks),
  shared: plans.flatMap(({ shared = [] }) => shared),
  warnings: plans.flatMap(({ warnings = [] }) => warnings),
  failures: plans.flatMap(({ failures = [] }) => failures),
});
