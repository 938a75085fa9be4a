import { cleanEnvironment, type Environment } from '../../../system/exec.ts';
import { decide } from '../../env/plan/decisions.ts';
import { planNeeds } from '../../env/plan/needs.ts';
import type { Round } from '../../feature.ts';
import { findCompose, refuseOldCompose } from '../docker/compose.ts';
import { describeFiles } from '../look/detect.ts';
import { resolveStack } from '../look/stack.ts';
import { gitLinkOf } from '../look.ts';
import type { Stack } from '../model.ts';
import { defaultProjectOf, mainProjectOf, PROJECT, projectFor } from '../plan/projects.ts';
import { type OverridePlan, planOverride } from '../plan/stack-values.ts';
import { sharedIn, topologyOf } from '../plan/topology.ts';
import { toYaml } from '../to-yaml.ts';
import { type Call, readerIn } from './call.ts';

/** The caller's environment, without the worktree's values. What a script has set itself stays. */
function callerEnvironment(round: Round): Environment {
  const { project, names } = decide(round).env;
  const views = project.files.map((file) => project.viewFrom(file));
  const env = cleanEnvironment();
  for (const name of names) if (views.some((view) => view.value(name) === env[name])) delete env[name];
  return { ...env, [PROJECT]: undefined, COMPOSE_FILE: undefined, COMPOSE_ENV_FILES: undefined };
}

/** The worktree's project for a call that gives a name. */
export function namedProject({ facts, worktree }: Round, name: string, { directory }: Call): string {
  // A script may name the project after the folder, which the main checkout's is then named after too.
  const isFolder = name === defaultProjectOf(worktree.root, { directory: '.' });
  const inMain = isFolder ? defaultProjectOf(worktree.source, { directory: '.' }) : name;
  return projectFor(inMain, directory, facts.compose.stacks, facts.compose.project);
}

/** Has Compose read exactly what the call gives it, whether or not `up` has foreseen that stack. */
export async function stackOfCall(round: Round, call: Call): Promise<Stack> {
  const { stacks, project: firstProject } = round.facts.compose;
  const { files, directory, envFiles, name } = call;
  const described = describeFiles(readerIn(round.worktree.root), files, directory);
  const isDevContainer = stacks.some(
    ({ compose }) => compose.isDevContainer && compose.files.every((file) => files.includes(file)),
  );
  const compose = { ...described, envFiles, isDevContainer: isDevContainer || described.isDevContainer };
  let program = stacks[0]?.resolved?.program;
  if (program === undefined) {
    const found = await findCompose();
    refuseOldCompose(found.program, found.version);
    program = found.program;
  }
  const read = await resolveStack(round, compose, program, callerEnvironment(round));
  const resolved = read && { ...read, program, fingerprint: compose.fingerprint };
  const main = resolved ? mainProjectOf(resolved.model, compose, round.facts.env) : '';
  // A stack that `up` could not read has its project all the same, from its directory's `.env`.
  const beside = stacks.find((stack) => stack.compose.directory === directory);
  const unread = beside?.resolved ? undefined : beside?.project;
  const project = name
    ? namedProject(round, name, call)
    : (unread ?? projectFor(main, directory, stacks, firstProject));
  const known = stacks.find((stack) => stack.compose.files.join() === files.join());
  return { id: known?.id ?? files.join('+'), compose, project, mainProjects: [name ?? main], resolved };
}

/** The ports that the stack publishes, and for which the worktree has none of its own yet. */
export function unplannedPorts(round: Round, stack: Stack): number[] {
  const { moves } = decide(round);
  const { config, facts } = round;
  const own = Object.values(moves.ports);
  const sharedByName = decide(round).needs.settings.filter(({ name }) => config.ports.get(name) === 'shared');
  const shared = [...config.sharedPorts, ...sharedByName.map(({ value }) => Number(value))];
  const published = topologyOf(stack, sharedIn(stack, facts.compose.project, config)).flatMap((service) =>
    service.shared ? [] : service.ports.map((port) => port.published),
  );
  return [...new Set(published)].filter((port) => !moves.ports[port] && ![...own, ...shared].includes(port));
}

export function overrideOfCall(
  round: Round,
  stack: Stack,
  ports: Record<number, number>,
  subnets: Record<string, string>,
): OverridePlan | undefined {
  const { compose, env: facts } = round.facts;
  const { env, moves } = decide(round);
  const services = [
    ...topologyOf(stack, sharedIn(stack, compose.project, round.config)),
    ...compose.services.filter((service) => service.stack !== stack.id),
  ];
  const needs = planNeeds(facts, services, compose.nativePorts);
  const tools = { ...compose, toYaml, gitLink: gitLinkOf(round.worktree.root) };
  return planOverride({ ...round, facts: { ...round.facts, compose: tools } }, stack, {
    needs,
    moves: { ...moves, ports: { ...moves.ports, ...ports } },
    env,
    subnets,
  });
}
