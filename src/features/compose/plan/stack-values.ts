import { join } from 'node:path';
import type { Run } from '../../../journal/scheduler.ts';
import { isInside } from '../../../shared/paths.ts';
import type { ComposeFileEffect } from '../../effect-types.ts';
import type { Facts } from '../../env/facts.ts';
import type { Survey } from '../../env/look.ts';
import type { EnvPlan } from '../../env/plan/env-files.ts';
import type { Moves } from '../../env/plan/moves.ts';
import type { Needs } from '../../env/plan/needs.ts';
import { hasBaseFile } from '../look/detect.ts';
import { composeReader } from '../look/files.ts';
import { type ComposeFiles, type ComposeModel, overridePathIn } from '../model.ts';
import { BOTH_SIDES, ContainerValues } from './container-values.ts';
import { planComposeFiles } from './files.ts';
import { planAddresses, planSubnets } from './networks.ts';
import { writeOverride } from './override.ts';
import { type ComposeValues, changesOf, composeValues } from './stack.ts';

interface Allocated {
  model: ComposeModel;
  project: string;
  needs: Needs;
  moves: Moves;
  env: EnvPlan;
}

export interface OverridePlan {
  text: string;
  model: ComposeModel;
  values: ComposeValues;
  subnets: Record<string, string>;
}

/** Claims the stack's subnets and words its override. */
export async function planOverride(
  run: Run,
  facts: Facts,
  compose: ComposeFiles,
  { model, project, needs, moves, env }: Allocated,
): Promise<OverridePlan> {
  const shared = facts.config.compose ? facts.config.compose.shared : [];
  const claim = planSubnets(model, shared.length > 0);
  await run.apply([claim]);
  const subnets = run.resultOf(claim) ?? {};
  const addressing = planAddresses(model, project, subnets);
  const changes = changesOf(needs, env, join(compose.directory, '.env'));
  const values = new ContainerValues(
    needs,
    moves,
    addressing.moved,
    changes,
    compose.variables,
    facts.identity.root,
  );
  const dotEnv = needs.original.view(compose.directory, 'base');
  const bothSides = [...BOTH_SIDES]
    .map(([name, usual]) => [name, Number(dotEnv.value(name) ?? usual)] as const)
    .filter(([name, port]) => compose.variables.includes(name) && moves.ports[port]);
  const text = writeOverride({
    model,
    project,
    shared,
    ports: moves.ports,
    bothSides: bothSides.map(([, port]) => port),
    addressing,
    values,
  });
  const further = new Map([
    ...values.hidden,
    ...bothSides.map(([name, port]) => [name, String(moves.ports[port])] as const),
  ]);
  const path = overridePathIn(run.journal.worktree.adminDir);
  return { text, model, values: composeValues(facts, compose, project, path, model, further), subnets };
}

/** The override's files or, without an override, what stands in for them. */
export function composeFilesFor(
  run: Run,
  { facts, compose, tracked, included }: Survey,
  project: string,
  override?: OverridePlan,
): ComposeFileEffect[] {
  const { root, source, adminDir } = run.journal.worktree;
  const hasOwn = (checkout: string): boolean => hasBaseFile(composeReader(checkout, source, included));
  // A run that skips Compose needs the stand-ins most.
  const anyStep = (['env', 'files'] as const).find((step) => run.includes(step));
  return planComposeFiles({
    ...{ facts, compose, project, override },
    values: override?.values ?? composeValues(facts, compose, project, overridePathIn(adminDir)),
    tracked: tracked.checkedOut,
    step: (override ? undefined : anyStep) ?? 'compose',
    findsMain: isInside(source, root) && hasOwn(source) && !hasOwn(root),
  });
}
