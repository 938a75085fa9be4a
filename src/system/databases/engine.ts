import type { DatabaseAddress } from '../../shared/database.ts';
import { digest } from '../files.ts';

/** One worktree's private database, and the source that it stands in for. */
export interface Copy {
  source: DatabaseAddress;
  name: string;
  /** The id of the worktree that owns it. */
  owner: string;
  /** Aborts when the work ends, however it ends. Connections and child programs end with it. */
  signal: AbortSignal;
  advance(done: number, total: number): void;
  /** Tells the user of a property of the source that the copy could not be given. */
  omitted(what: string): void;
}

/** `partial` is ours but unfinished; `foreign` exists without our mark. */
export type CopyState = 'absent' | 'partial' | 'whole' | 'foreign';

export type Content = 'clone' | 'empty';

export interface Session {
  /** Changes nothing. */
  state(): Promise<CopyState>;
  /** Ends what a killed run left running on the server, and drops its staging data. */
  clearLeftovers(): Promise<void>;
  sourceExists(): Promise<boolean>;
  /** Makes the copy whole. One that is already whole stays until the new data is complete. */
  fill(content: Content, state: Exclude<CopyState, 'foreign'>): Promise<void>;
  drop(): Promise<void>;
}

export type Failure = 'login' | 'privilege';

export interface Engine {
  /** Connects and logs in. */
  open(copy: Copy): Promise<Session>;
  /** Recognises the driver's errors that the user can mend. */
  classify(error: unknown): Failure | undefined;
  /** How to give the user what a copy needs. */
  privilegeHint(source: DatabaseAddress): string;
}

/** How long a server may say nothing before we give it up. */
export const SILENCE_MS = 10_000;

export const markOf = ({ owner }: Pick<Copy, 'owner'>): string => `wt-env:${owner}`;

/** Derived from the worktree's random id, so whatever bears this name is ours even before it is marked. */
export const stagingName = ({ owner, name }: Copy): string => `wt_env_tmp_${digest(`${owner}/${name}`)}`;

export function whenOver({ signal }: Pick<Copy, 'signal'>, release: () => unknown): void {
  signal.throwIfAborted();
  signal.addEventListener('abort', release, { once: true });
}
