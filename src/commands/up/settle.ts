import type { Effect } from '../../effects/types.ts';
import type { Run } from '../../engine/run.ts';
import { namesProject } from '../../plan/compose/stack.ts';
import { findCompose, NoComposeError, refuseOldCompose } from '../../system/docker/compose.ts';
import { type ResolvedStack, readNote, writeNote } from '../support/notes.ts';
import { recordProject } from './containers.ts';
import type { Survey } from './look.ts';
import type { Arrival } from './make-room.ts';
import { fingerprintOf, resolveStack } from './stack.ts';
import { type Round, settleValues } from './values-round.ts';

export interface Settled {
  survey: Survey;
  round: Round;
  stack: ResolvedStack | undefined;
}

/** Gives Compose's program, or nothing when the worktree must do without. */
async function usableCompose(run: Run, { facts, compose }: Survey): Promise<string[] | undefined> {
  if (!run.includes('compose')) return undefined;
  try {
    const { program, version } = await findCompose();
    refuseOldCompose(version);
    return program;
  } catch (error) {
    // A project may have a Compose file that this developer never uses.
    const isOptional =
      error instanceof NoComposeError && facts.config.compose && !facts.config.compose.stated;
    if (isOptional) run.warnings.push({ kind: 'no-docker', subject: compose?.files[0] ?? '' });
    else run.fail('compose', error);
    return undefined;
  }
}

/** Compose's model needs the env files and they need its ports, so a new model takes a second round. */
export async function settle(
  run: Run,
  survey: Survey,
  lookAgain: () => Promise<Survey>,
  links: Effect[],
  arrivals: Arrival[],
): Promise<Settled> {
  const { facts, compose } = survey;
  const known = compose && readNote(run.journal, 'stack');
  const fingerprint = compose && fingerprintOf(facts, compose, readNote(run.journal, 'values')?.names ?? []);
  const program = known?.fingerprint === fingerprint ? undefined : await usableCompose(run, survey);
  const first = await settleValues(run, survey, known?.model, links, arrivals, program === undefined);
  // A Compose that is too old for an override can still start containers under the project's name.
  if (compose ? !program && run.failures.some(({ step }) => step === 'compose') : namesProject(facts))
    await recordProject(run, first.project, compose, known);
  if (!compose || !fingerprint || !program) return { survey, round: first, stack: known };

  await first.databases;
  const model = await run.attempt('compose', async () => {
    const resolving = resolveStack(facts, compose, program, first, run.options.signal);
    // In a dry run the env files that the model needs may not be there yet.
    return run.options.dryRun ? resolving.catch(() => undefined) : resolving;
  });
  if (model === undefined) {
    await recordProject(run, first.project, compose, known);
    return { survey, round: { ...first, databases: Promise.resolve('failed') }, stack: known };
  }
  const stack = { fingerprint, program, model };
  if (!run.options.dryRun) writeNote(run.journal, 'stack', stack);
  run.replan('databases');
  const current = await lookAgain();
  return { survey: current, round: await settleValues(run, current, model, links, [], true), stack };
}
