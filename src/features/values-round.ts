import { relative } from 'node:path';
import type { Run, Standing } from '../journal/scheduler.ts';
import { isInside } from '../shared/paths.ts';
import { composeProjectFor, repositoryNameOf } from '../worktree/names.ts';
import { findNativePorts } from './compose/look/native-ports.ts';
import { type ComposeModel, overridePathIn } from './compose/model.ts';
import { type ComposeValues, composeValues } from './compose/plan/stack.ts';
import { composeFilesFor, planOverride } from './compose/plan/stack-values.ts';
import { topologyOf } from './compose/plan/topology.ts';
import { planDatabases, planRedisSlots } from './databases/plan/effects.ts';
import type { Allocation, ComposeFileEffect, Effect } from './effect-types.ts';
import type { Facts, StackService } from './env/facts.ts';
import type { Survey } from './env/look.ts';
import { type EnvPlan, planEnvFiles } from './env/plan/env-files.ts';
import { type Moves, movesFor } from './env/plan/moves.ts';
import { type Needs, planNeeds } from './env/plan/needs.ts';
import { DEAD_PORT } from './env/plan/urls.ts';
import { planValues } from './env/plan/values.ts';
import { oldestWrite } from './files/look/copies.ts';
import { planCopies } from './files/plan.ts';
import { type Arrival, makeRoom } from './ignore/look.ts';

/** One pass from what the worktree needs to the files that carry its values. */
export interface Round {
  needs: Needs;
  services: StackService[];
  moves: Moves;
  env: EnvPlan;
  project: string;
  /** Empty without a model. */
  overrides: ComposeFileEffect[];
  /** Those, or what stands in for them. */
  composeFiles: ComposeFileEffect[];
  subnets: Record<string, string>;
  tracked: string[];
  standing: { files: Standing; env: Standing; override: Standing };
  /** Clones take longest, so the round does not wait for them. */
  databases: Promise<Standing>;
}

/** Stands for a port in a plan that is only checked or shown. No real port has this number. */
const UNALLOCATED = 99999;

function withPlaceholders(
  { ports }: Needs,
  allocation: Allocation | undefined,
  placeholder = UNALLOCATED,
): Allocation {
  const placeholders = Object.fromEntries(ports.effect.wanted.map(({ key }) => [key, placeholder]));
  return { index: allocation?.index ?? 0, ports: { ...placeholders, ...allocation?.ports } };
}

function planEnv(
  facts: Facts,
  needs: Needs,
  moves: Moves,
  index: number | undefined,
  compose: ComposeValues,
): EnvPlan {
  return planEnvFiles(facts, needs, planValues(facts, needs, moves, index, compose.values), compose.required);
}

/** Plans with made-up ports, so that a fault in the config or the env files stops `up` before any change. */
export function rehearse({ facts, compose }: Survey): Needs {
  const needs = planNeeds(facts, []);
  planEnv(
    facts,
    needs,
    movesFor(facts, needs, withPlaceholders(needs, undefined), new Map()),
    0,
    composeValues(facts, compose, 'project'),
  );
  return needs;
}

export const worst = (...standings: Standing[]): Standing =>
  (['failed', 'left-out'] as const).find((standing) => standings.includes(standing)) ?? 'in-place';

/** Claims ports and Redis databases. */
async function claim(run: Run, needs: Needs, mayClone: boolean) {
  const slots = planRedisSlots(needs.databases);
  const [ports, standing] = await Promise.all([run.apply([needs.ports.effect]), run.apply(slots, mayClone)]);
  const granted = run.resultOf(needs.ports.effect);
  const planned = run.options.dryRun && ports === 'in-place' ? withPlaceholders(needs, granted) : granted;
  // A port that could not be had must not be left as the main checkout's.
  const allocation = ports === 'failed' ? withPlaceholders(needs, granted, DEAD_PORT) : planned;
  const numbers = slots.flatMap((slot) => {
    const number = run.resultOf(slot);
    return number === undefined ? [] : [[slot.database, number] as const];
  });
  const hasPorts = needs.ports.effect.wanted.every(({ key }) => planned?.ports[key] !== undefined);
  return { allocation, hasPorts, slots: new Map(numbers), standing };
}

function arrivalsOf(effects: Effect[], run: Run): Arrival[] {
  const { root } = run.journal.worktree;
  return effects.flatMap((effect): Arrival[] => {
    const { step } = effect;
    if (effect.kind === 'database') {
      const isNew =
        effect.source.engine === 'sqlite' &&
        isInside(root, effect.name) &&
        !run.journal.entries.has(effect.key);
      return isNew ? [{ path: relative(root, effect.name), step }] : [];
    }
    if (effect.kind === 'compose-file' && effect.appendTo?.isTracked)
      return run.journal.entries.get(effect.key)?.done
        ? []
        : [{ path: effect.appendTo.file, step, isTracked: true }];
    const isNew = !run.journal.entries.get(effect.key)?.done || effect.kind === 'copy-file';
    return isNew && 'path' in effect && effect.path !== undefined ? [{ path: effect.path, step }] : [];
  });
}

/** `mayClone` is false while Compose's model, which may claim a database for the stack, is still to come. */
export async function settleValues(
  run: Run,
  survey: Survey,
  model: ComposeModel | undefined,
  others: Effect[],
  otherArrivals: Arrival[],
  mayClone: boolean,
): Promise<Round> {
  const { facts, compose } = survey;
  const { root, source, slug } = facts.identity;
  const project =
    run.journal.effectsOf('compose-project')[0]?.project ?? composeProjectFor(repositoryNameOf(source), slug);
  const services = model && facts.config.compose ? topologyOf(model, facts.config.compose.shared) : [];
  const wanted = planNeeds(facts, services, await findNativePorts(run, facts, services));
  const databasesFor = (moves: Moves) => planDatabases(wanted.databases, moves.databases, root);
  const named = databasesFor(movesFor(facts, wanted, undefined, new Map()));
  const cloning = run.apply(
    named.filter((effect) => effect.source.engine !== 'sqlite'),
    mayClone,
  );

  // A new clone is the longest wait, so the rest of the round runs while the server copies.
  if (named.some(({ key }) => !run.journal.entries.get(key)?.done))
    await run.giveHeadStart('databases', cloning);

  const claimed = await claim(run, wanted, mayClone);
  // A stack's database keeps its name, so until its port has moved it would be the main checkout's.
  const needs = claimed.hasPorts ? wanted : planNeeds(facts, []);
  const moves = movesFor(facts, needs, claimed.allocation, claimed.slots);
  const plan = (values: ComposeValues): EnvPlan =>
    planEnv(facts, needs, moves, claimed.allocation?.index, values);
  const unstacked = plan(
    composeValues(facts, compose, project, overridePathIn(run.journal.worktree.adminDir)),
  );
  const override =
    model && compose && claimed.hasPorts
      ? await planOverride(run, facts, compose, { model, project, needs, moves, env: unstacked })
      : undefined;
  const env = override ? plan(override.values) : unstacked;
  const composeFiles = composeFilesFor(run, survey, project, override);

  const olderThan = survey.copies.length > 0 ? oldestWrite(root, survey.tracked.checkedOut) : undefined;
  const files = [...others, ...planCopies(survey.copies, needs.databases, source, olderThan)];
  const late = databasesFor(moves).filter(
    ({ source: { engine } }) => engine === 'sqlite' || engine === 'redis',
  );
  const room = await makeRoom(run, [
    ...otherArrivals,
    ...arrivalsOf([...files, ...env.effects, ...composeFiles, ...late], run),
  ]);
  const land = (effects: Effect[], allowed = true): Promise<Standing> =>
    run.apply(effects, allowed && room !== 'failed');
  const databases = Promise.all([cloning, land(late, mayClone)]).then((standings) =>
    worst(claimed.standing, ...standings),
  );
  // With a model but no ports, the earlier override is better than a stand-in.
  const due = composeFiles.filter(({ key }) => override || !model || !run.journal.entries.has(key));
  // The override comes first, because `COMPOSE_FILE` may name it.
  const generated = await land(due.filter(({ appendTo }) => !appendTo));
  const [envStanding, filesStanding] = await Promise.all([land(env.effects), land(files)]);
  // A block may be for a file that has only now been copied.
  const appended = await land(due.filter(({ appendTo }) => appendTo));
  const standing = {
    files: filesStanding,
    env: envStanding,
    override: override ? worst(generated, appended) : 'left-out',
  };
  return {
    needs,
    services,
    moves,
    env,
    project,
    overrides: override ? composeFiles : [],
    composeFiles,
    subnets: override?.subnets ?? {},
    tracked: survey.tracked.checkedOut,
    standing,
    databases,
  };
}

/** An override that no longer fits the project's files may miss a named volume, so its stand-in comes back. */
export async function withdrawOverride(run: Run, survey: Survey, project: string): Promise<void> {
  const effects = composeFilesFor(run, survey, project);
  await run.apply(effects, (await makeRoom(run, arrivalsOf(effects, run))) !== 'failed');
}
