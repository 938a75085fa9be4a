import { join } from 'node:path';
import { type ResolvedStack, writeNote } from '../../journal/notes.ts';
import type { Run, Standing } from '../../journal/scheduler.ts';
import { digest } from '../../shared/digest.ts';
import { WtEnvError } from '../../shared/errors.ts';
import type { SharedNotice } from '../../shared/notices.ts';
import { clientProgram, engineSelection } from '../../system/docker/endpoint.ts';
import type { ComposeProjectEffect, ComposeStartEffect } from '../effect-types.ts';
import type { Facts } from '../env/facts.ts';
import type { Round } from '../values-round.ts';
import { type ComposeFiles, overridePathIn } from './model.ts';
import { amendedBy } from './plan/files.ts';
import { planFills } from './plan/fills.ts';
import { emptyVolumes, sharedByStack } from './plan/leftovers.ts';
import { LINK_NETWORK } from './plan/networks.ts';
import { planSharedServices } from './plan/shared-services.ts';
import { mainProjectOf, otherProjects } from './plan/stack.ts';
import { rootOnlyWarnings, unsafeWaysIn } from './plan/ways-in.ts';

export interface Containers {
  shared: SharedNotice[];
  /** Settles once the stack's databases have their data. */
  filled: Promise<Standing>;
  start(): Promise<Standing>;
}

export const NO_CONTAINERS: Containers = {
  shared: [],
  filled: Promise.resolve('in-place'),
  start: async () => 'in-place',
};

/** Recorded before anything can run under the project's name. Gives whether its engine answers. */
export async function recordProject(
  run: Run,
  project: string,
  compose: ComposeFiles | undefined,
): Promise<boolean> {
  const earlier = run.journal.effectsOf('compose-project')[0]?.others ?? [];
  const others = [...new Set([...earlier, ...otherProjects(compose, project).values()])];
  const effect: ComposeProjectEffect = {
    kind: 'compose-project',
    key: 'compose-project',
    step: 'compose',
    label: project,
    project,
    others,
    selection: engineSelection(),
  };
  await run.apply([effect]);
  return run.resultOf(effect)?.[0]?.answered ?? run.options.dryRun === true;
}

function refuseUnreachable(run: Run, { services, needs }: Round, shared: string[]): void {
  for (const name of shared.filter((wanted) => !services.some((service) => service.name === wanted))) {
    const known = services.map((service) => service.name).join(', ');
    run.fail(
      'compose',
      new WtEnvError(`compose.shared names ${name}, but the services are ${known}.`, {
        hint: 'Fix worktree.env.yaml, then run: wt-env up',
      }),
    );
  }
  for (const { unpublishedBy, source } of needs.databases.wanted.filter(
    (database) => database.unpublishedBy,
  )) {
    const hint = `Publish its port ${source.port} in the Compose file and restart it in the main checkout, then run: wt-env up`;
    run.fail(
      'databases',
      new WtEnvError(`Cannot clone ${source.name}: the shared service ${unpublishedBy} publishes no port.`, {
        hint,
      }),
    );
  }
}

/** `mayStart`: whether the branch's services may be run. */
export async function provideContainers(
  run: Run,
  facts: Facts,
  compose: ComposeFiles,
  stack: ResolvedStack,
  round: Round,
  mayStart: boolean,
): Promise<Containers> {
  const { model, program } = stack;
  const { project, services, needs, subnets, standing } = round;
  const { identity } = facts;
  const settings = facts.config.compose || { shared: [], start: false };
  const mainProject = mainProjectOf(model, compose, identity);
  const command = {
    program: [...program, ...compose.envFiles.flatMap((path) => ['--env-file', join(identity.root, path)])],
    project,
    files: [...compose.files, overridePathIn(run.journal.worktree.adminDir)],
  };
  if (!run.options.dryRun && standing.override === 'in-place') writeNote(run.journal, 'compose', command);
  refuseUnreachable(run, round, settings.shared);
  const amended = amendedBy(round.overrides);
  run.warnings.push(...rootOnlyWarnings(compose, amended));

  const engineAnswers = await recordProject(run, project, compose);
  const isIsolated = standing.override === 'in-place' && standing.env === 'in-place';
  const links = planSharedServices(project, mainProject, services, subnets[LINK_NETWORK]);
  const fills = planFills(model, command, mainProject, services, needs.databases, identity, round.tracked);
  const waiting = [...links, ...fills].map(({ label }) => label);
  if (!engineAnswers && waiting.length > 0 && run.includes('compose'))
    run.warnings.push({ kind: 'engine-stopped', subject: waiting.join(', '), command: 'wt-env up' });
  await run.apply(links, engineAnswers);

  const filled = run.apply(fills, engineAnswers && mayStart && isIsolated).then((result) => {
    const hasRows =
      needs.databases.wanted.length > 0 || fills.some((fill) => run.resultOf(fill) === 'filled');
    const stores = services.filter(
      ({ shared, engine, name }) => shared || engine || fills.some(({ service }) => service === name),
    );
    if (hasRows)
      run.warnings.push(
        ...emptyVolumes(
          model,
          project,
          mainProject,
          stores.map(({ name }) => name),
          clientProgram(),
        ),
      );
    return result;
  });
  const fingerprint = digest(stack.fingerprint + round.overrides[0]?.content);
  const start: ComposeStartEffect = {
    kind: 'compose-start',
    key: 'compose-start',
    step: 'compose',
    label: 'started',
    command,
    fingerprint,
  };
  return {
    shared: [
      ...unsafeWaysIn(compose, model, facts, amended),
      ...sharedByStack(model, settings.shared, identity.root),
    ],
    filled,
    start: () => run.apply(settings.start ? [start] : [], mayStart && isIsolated),
  };
}
