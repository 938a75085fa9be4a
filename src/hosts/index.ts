import { UsageError } from '../shared/errors.ts';
import { claude } from './claude/index.ts';
import { codex } from './codex.ts';
import { conductor } from './conductor.ts';
import { cursor } from './cursor.ts';
import { git } from './git/index.ts';
import { gtr } from './gtr.ts';
import type { HostDefinition } from './host.ts';
import { worktrunk } from './worktrunk.ts';

// Every command loads these files, so they import anything heavy only when it is used.
export const DEFINITIONS = [git, claude, codex, cursor, conductor, worktrunk, gtr] as const;

type NamesOf<List> = { [I in keyof List]: List[I] extends HostDefinition<infer Name> ? Name : never };

/** The tools that make worktrees, and that wt-env can install hooks for. */
export const HOSTS = DEFINITIONS.map(({ name }) => name) as unknown as NamesOf<typeof DEFINITIONS>;

export type Host = (typeof HOSTS)[number];

export function hostNamed(name: string): HostDefinition<Host> {
  const host = DEFINITIONS.find((known) => known.name === name);
  if (host) return host;
  throw new UsageError(`There is no host ${JSON.stringify(name)}.`, {
    hint: `The hosts are ${HOSTS.join(', ')}.`,
  });
}
