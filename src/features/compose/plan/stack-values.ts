import { join } from 'node:path';
import type { EnvPlan } from '../../env/plan/env-files.ts';
import type { Moves } from '../../env/plan/moves.ts';
import type { Needs } from '../../env/plan/needs.ts';
import type { Round } from '../../feature.ts';
import { type ComposeModel, overridePathIn } from '../model.ts';
import { BOTH_SIDES, ContainerValues } from './container-values.ts';
import { planAddresses, planSubnets } from './networks.ts';
import { overrideTree } from './override.ts';
import { type ComposeValues, changesOf, composeValues } from './stack.ts';

export interface OverridePlan {
  text: string;
  model: ComposeModel;
  values: ComposeValues;
  subnets: Record<string, string>;
}

/** Writes the override's text, once Compose has read the project's files. */
export function planOverride(
  round: Round,
  needs: Needs,
  moves: Moves,
  env: EnvPlan,
): OverridePlan | undefined {
  const facts = round.facts.env;
  const { compose, stack, project, toYaml } = round.facts.compose;
  if (!compose || !stack || !toYaml) return undefined;
  const { model } = stack;
  const shared = facts.config.compose ? facts.config.compose.shared : [];
  const subnets = round.journal.resultOf(planSubnets(model, shared.length > 0)) ?? {};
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
  const tree = overrideTree({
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
  const path = overridePathIn(round.worktree.adminDir);
  return {
    text: toYaml(tree),
    model,
    values: composeValues(facts, compose, project, path, model, further),
    subnets,
  };
}
