import { type ResolvedStack, readNote, writeNote } from '../journal/notes.ts';
import type { Run } from '../journal/scheduler.ts';
import { listed } from '../shared/listed.ts';
import { findCompose, NoComposeError, refuseOldCompose } from './compose/docker/compose.ts';
import { fingerprintOf, resolveStack } from './compose/look/stack.ts';
import { amendedBy } from './compose/plan/files.ts';
import { namesProject } from './compose/plan/stack.ts';
import { recordProject } from './compose/provide.ts';
import type { Effect } from './effect-types.ts';
import type { Survey } from './env/look.ts';
import type { Arrival } from './ignore/look.ts';
import { type Round, settleValues, withdrawOverride } from './values-round.ts';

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
    refuseOldCompose(program, version);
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

function reportBlocks(run: Run, { composeFiles }: Round): void {
  const isThere = ({ key }: Effect): boolean =>
    run.options.dryRun || run.journal.entries.get(key)?.done === true;
  const amended = amendedBy(composeFiles.filter(isThere));
  if (amended.length > 0) run.warnings.push({ kind: 'block-added', subject: listed(amended) });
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
  const unresolved = async (databases: Round['databases']): Promise<Settled> => {
    const isWithdrawn = known && compose?.pinsVolume && !run.options.dryRun;
    if (isWithdrawn) await withdrawOverride(run, survey, first.project);
    // Compose can still start containers under the project's name.
    await recordProject(run, first.project, compose);
    reportBlocks(run, first);
    const standing = { ...first.standing, ...(isWithdrawn && { override: 'failed' as const }) };
    return { survey, round: { ...first, databases, standing }, stack: known };
  };
  if (compose ? !program && run.failures.some(({ step }) => step === 'compose') : namesProject(facts))
    return unresolved(first.databases);
  if (!compose || !fingerprint || !program) {
    reportBlocks(run, first);
    return { survey, round: first, stack: known };
  }

  await first.databases;
  const model = await run.attempt('compose', () => resolveStack(run, survey, compose, program, first));
  if (model === undefined) return unresolved(Promise.resolve('failed'));
  const stack = { fingerprint, program, model };
  if (!run.options.dryRun) writeNote(run.journal, 'stack', stack);
  run.replan('databases');
  const current = await lookAgain();
  const round = await settleValues(run, current, model, links, [], true);
  // The model may show that a guard of the first round is not needed.
  for (const guard of run.options.dryRun ? [] : first.composeFiles)
    if (!round.composeFiles.some(({ key }) => key === guard.key)) await run.revert(guard);
  reportBlocks(run, round);
  return { survey: current, round, stack };
}
