import type { Setting } from '../features/env/plan/view.ts';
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
  /** A server will do its work. The others wait a moment, so that they do not delay the request. */
  hasHeadStart?: boolean;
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
  /** The warning for when it is left out though its step was asked for, the commit is trusted and nothing has failed. */
  whenLeftOut?: Notice;

  makesPrivate?: Privacy | undefined;
  /** It runs only on a trusted commit, and only when every task that gives this much privacy is in place. */
  runsBranchCode?: Privacy;

  /** When it changes something, `up` plans again with its `result`, or looks at the changed `files` first. */
  informsPlan?: 'result' | 'files';
  /** It can be planned only after another look, which `up` takes once the tasks that it waits for are done. */
  isUndecided?: boolean;
  /** It claims from a small pool, so the claims of removed worktrees are released first. */
  isScarce?: boolean;

  /** Written to the journal if the task's conditions hold; else `fallbackNotes` are. */
  notes?: Partial<Notes>;
  fallbackNotes?: Partial<Notes>;
}

/** What becomes of a resource. A function that decides it returns one on every path, so none is dropped. */
export type Fate =
  /** The worktree gets its own. `key` finds a port's number or a database's name, once it has one. */
  | { is: 'own'; key: string }
  /** A database in the worktree's own stack, where it keeps its name. */
  | { is: 'in-stack'; service: string; database: string }
  /** It is the worktree's own already, as a tracked SQLite file is. */
  | { is: 'private' }
  /** Another resource decides: a URL follows the port that it names, and a server's port its databases. */
  | { is: 'covered' }
  /** The worktree's commands do not load it, as with a value in `.env.production`. */
  | { is: 'unused' }
  /** `isAgreed`: the user chose this, in the config or by editing the value. */
  | { is: 'shared'; notice: SharedNotice; isAgreed: boolean };

/** Something that the project points at. */
export interface Resource {
  kind: 'port' | 'database' | 'service' | 'path';
  /** The variable, service or path, as reports name it. */
  name: string;
  /** The setting that points at it, if one does. */
  setting?: Setting;
  fate: Fate;
}

export const sharedFate = (notice: SharedNotice, isAgreed = notice.kind === 'configured'): Fate => ({
  is: 'shared',
  notice,
  isAgreed,
});

export function sharedResource(kind: Resource['kind'], notice: SharedNotice): Resource {
  return { kind, name: notice.subject, fate: sharedFate(notice) };
}

/** What `up` is going to do, and to say. */
export interface Plan {
  tasks: Task[];
  resources?: Resource[];
  warnings?: Notice[];
  /** Faults that stop one step and let the others go on. */
  failures?: { step: Step; error: unknown }[];
}

export const mergePlans = (plans: Plan[]): Required<Plan> => ({
  tasks: plans.flatMap(({ tasks }) => tasks),
  resources: plans.flatMap(({ resources = [] }) => resources),
  warnings: plans.flatMap(({ warnings = [] }) => warnings),
  failures: plans.flatMap(({ failures = [] }) => failures),
});
