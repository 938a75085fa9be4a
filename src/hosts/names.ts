import { UsageError } from '../shared/errors.ts';

/** The tools that make worktrees, and that wt-env can be wired into. */
export const HOSTS = ['git', 'claude', 'codex', 'cursor', 'conductor', 'worktrunk', 'gtr'] as const;

export type Host = (typeof HOSTS)[number];

export function hostNamed(name: string): Host {
  const host = HOSTS.find((known) => known === name);
  if (host) return host;
  throw new UsageError(`There is no host ${JSON.stringify(name)}.`, {
    hint: `The hosts are ${HOSTS.join(', ')}.`,
  });
}

export interface HookChange {
  host: Host;
  /** Absolute. */
  file: string;
  action: 'installed' | 'removed' | 'unchanged';
  /** Whether the file is one that the project commits. */
  committed: boolean;
}

export interface HooksReport {
  version: 1;
  hooks: HookChange[];
}

export interface HookStatus {
  host: Host;
  /** Whether the repository shows signs of this host. */
  used: boolean;
  installed: boolean;
  /** Absolute: where the hook is, or would go. */
  file: string;
}
