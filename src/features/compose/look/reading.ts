import type { Notes, ResolvedStack } from '../../../journal/notes.ts';
import type { Round } from '../../feature.ts';
import { findCompose, NoComposeError, refuseOldCompose } from '../docker/compose.ts';
import type { ComposeFiles } from '../model.ts';
import { stackIdOf } from '../plan/projects.ts';
import { fingerprintOf, resolveStack } from './stack.ts';

/** Each costs a call of Compose. Those beyond are read when a call through wt-env uses them. */
const MOST_STACKS = 8;

/** How far Compose has got with reading the project's files. */
export interface Reading {
  /** The resolved models, from this `up` or an earlier one. */
  notes: Partial<Pick<Notes, 'stack' | 'furtherStacks'>>;
  /** Set while files are new or changed. Compose reads them once the env files are in place. */
  toRead?: { program: string[]; fingerprints: Map<string, string> };
  /** Compose is not installed, and the config does not ask for it. */
  isMissing?: boolean;
  /** Why Compose cannot be used for the first stack. */
  error?: unknown;
  isUnreadable?: boolean;
}

export function modelsOf({ notes }: Reading): Record<string, ResolvedStack | undefined> {
  const further = Object.entries(notes.furtherStacks ?? {}).filter(([, stack]) => 'model' in stack);
  return { ...(Object.fromEntries(further) as Record<string, ResolvedStack>), '': notes.stack };
}

async function resolveAll(
  round: Round,
  found: [string, ComposeFiles][],
  { notes }: Reading,
  { program, fingerprints }: NonNullable<Reading['toRead']>,
): Promise<Reading> {
  const reading: Reading = { notes: structuredClone(notes) };
  const reads = found.map(async ([id, compose]) => {
    const fingerprint = fingerprints.get(id);
    if (fingerprint === undefined) return undefined;
    // A further stack may need a variable that only its script sets. Its own calls report what is wrong with it.
    const resolved = await resolveStack(round, compose, program).catch((error) => {
      round.request.signal?.throwIfAborted();
      if (id === '') reading.error = error;
    });
    return [id, resolved ? { fingerprint, program, ...resolved } : { fingerprint }] as const;
  });
  for (const [id, stack] of (await Promise.all(reads)).filter((read) => read !== undefined)) {
    if (id !== '') reading.notes.furtherStacks = { ...reading.notes.furtherStacks, [id]: stack };
    else if ('model' in stack) reading.notes.stack = stack;
    else reading.isUnreadable = true;
  }
  return reading;
}

export async function readStacks(round: Round, stacks: ComposeFiles[]): Promise<Reading> {
  const { journal, request, previous, config } = round;
  if (stacks.length === 0) return { notes: {} };
  const found = stacks
    .slice(0, MOST_STACKS)
    .map((compose): [string, ComposeFiles] => [stackIdOf(compose, stacks), compose]);
  const [stack, furtherStacks] = [journal.note('stack'), journal.note('furtherStacks')];
  const notes = { ...(stack && { stack }), ...(furtherStacks && { furtherStacks }) };
  const earlier = previous?.round.facts.compose.toRead;
  if (earlier && previous.news.includes('compose-model'))
    return resolveAll(previous.round, found, { notes }, earlier);
  if (!request.steps.includes('compose')) return { notes };
  const ownNames = journal.note('values')?.names ?? [];
  const changed = found
    .map(([id, compose]) => [id, fingerprintOf(round.facts.env, compose, ownNames)] as const)
    .filter(([id, fingerprint]) => (id === '' ? stack : furtherStacks?.[id])?.fingerprint !== fingerprint);
  if (changed.length === 0) return { notes };
  try {
    const { program, version } = await findCompose();
    refuseOldCompose(program, version);
    return { notes, toRead: { program, fingerprints: new Map(changed) } };
  } catch (error) {
    // A project may have a Compose file that this developer never uses.
    const isOptional = error instanceof NoComposeError && config.compose && !config.compose.stated;
    return isOptional ? { notes, isMissing: true } : { notes, error };
  }
}
