import { overridePathIn } from '../../compose/model.ts';
import type { ComposeValues } from '../../compose/plan/stack.ts';
import { composeValues } from '../../compose/plan/stack.ts';
import type { OverridePlan } from '../../compose/plan/stack-values.ts';
import { planOverride } from '../../compose/plan/stack-values.ts';
import { planRedisSlots } from '../../databases/plan/effects.ts';
import { oncePerRound } from '../../feature.ts';
import { allocationOf } from '../../ports/allocation.ts';
import type { EnvPlan } from './env-files.ts';
import { planEnvFiles } from './env-files.ts';
import type { Moves } from './moves.ts';
import { movesFor } from './moves.ts';
import type { Needs } from './needs.ts';
import { planNeeds } from './needs.ts';
import { DEAD_PORT } from './urls.ts';
import { planValues } from './values.ts';
/** The worktree's ports, databases and values, which the features' tasks then bring about. */
export interface Decisions {
  /** What the worktree is to get. */
  wanted: Needs;
  /** What its env files are planned from. It differs only while the `ports` step is skipped. */
  needs: Needs;
  moves: Moves;
  env: EnvPlan;
  /** Absent while Compose has not read the project's files, or the stack has no ports. */
  override: OverridePlan | undefined;
}

export const decide = oncePerRound((round): Decisions => {
  const { journal, request } = round;
  const { env: facts, compose: stack } = round.facts;
  const wanted = planNeeds(facts, stack.services, stack.nativePorts);
  const keys = wanted.ports.effect.wanted.map(({ key }) => key);
  const granted = allocationOf(journal);
  // A port that has no number yet, or could not get one, must not stay the main checkout's.
  const allocation = request.steps.includes('ports')
    ? {
        index: granted?.index ?? 0,
        ports: { ...Object.fromEntries(keys.map((key) => [key, DEAD_PORT])), ...granted?.ports },
      }
    : granted;
  const hasPorts = keys.every((key) => allocation?.ports[key] !== undefined);
  // A stack's database keeps its name, so until its port has moved it would be the main checkout's.
  const needs = hasPorts ? wanted : planNeeds(facts, []);
  const slots = planRedisSlots(wanted.databases).flatMap((slot) => {
    const number = journal.resultOf(slot);
    return number === undefined ? [] : [[slot.database, number] as const];
  });
  const moves = movesFor(facts, needs, allocation, new Map(slots));
  const planEnv = ({ values, required }: ComposeValues): EnvPlan =>
    planEnvFiles(facts, needs, planValues(facts, needs, moves, allocation?.index, values), required);

  const env = planEnv(
    composeValues(facts, stack.compose, stack.project, overridePathIn(round.worktree.adminDir)),
  );
  const override = hasPorts ? planOverride(round, needs, moves, env) : undefined;
  return { wanted, needs, moves, env: override ? planEnv(override.values) : env, override };
});
