import { basename, join } from 'node:path';
import type { ResolvedStack } from '../../../journal/notes.ts';
import type { EnvFacts } from '../../env/facts.ts';
import { type ComposeFiles, type ComposeModel, isForTests, type Stack, subproject } from '../model.ts';

export const PROJECT = 'COMPOSE_PROJECT_NAME';

const normalised = (name: string): string =>
  name
    .toLowerCase()
    .replace(/[^a-z0-9_-]/g, '')
    .replace(/^[_-]+/, '');

/** Unless something names it, a project is called after its directory, which differs between checkouts. */
export const defaultProjectOf = (checkout: string, { directory }: Pick<ComposeFiles, 'directory'>): string =>
  normalised(basename(join(checkout, directory)));

/** The name that Compose gives the stack in the main checkout, when the call gives none. */
export function mainProjectOf(model: ComposeModel, compose: ComposeFiles, { identity }: EnvFacts): string {
  const isByDirectory = !compose.isNamed && model.name === defaultProjectOf(identity.root, compose);
  return isByDirectory ? defaultProjectOf(identity.source, compose) : model.name;
}

function mainProjectsOf(model: ComposeModel, compose: ComposeFiles, facts: EnvFacts): string[] {
  const own = mainProjectOf(model, compose, facts);
  const [scripted, ...differing] = new Set(compose.calls.map(({ project }) => project));
  // With a name for tests, or with several names, the scripts run a second copy of the stack.
  const isUsual = scripted && differing.length === 0 && !(compose.foundByName && isForTests(scripted));
  const ofDevContainer =
    own === 'devcontainer' ? normalised(`${basename(facts.identity.source)}_${own}`) : [];
  return [...new Set([isUsual ? scripted : [], ofDevContainer, own].flat())];
}

/** Another directory's stack may use the same names for its services, so it is a project of its own. */
const directoryProject = (project: string, directory: string): string =>
  `${project}-${directory.toLowerCase().replace(/[^a-z0-9]+/g, '-')}`;

const shortName = ({ files, directory, foundByName }: ComposeFiles): string =>
  foundByName && directory !== '.' ? directory : (files.at(-1) ?? '');

export function stackIdOf(compose: ComposeFiles, all: ComposeFiles[]): string {
  const isTaken = all.slice(1, all.indexOf(compose)).some((other) => shortName(other) === shortName(compose));
  return compose === all[0] ? '' : isTaken ? compose.files.join('+') : shortName(compose);
}

/** Gives each stack its project. Those of one directory share it if they do in the main checkout. */
export function nameStacks(
  found: ComposeFiles[],
  resolved: Record<string, ResolvedStack | undefined>,
  project: string,
  facts: EnvFacts,
): Stack[] {
  const stacks: Stack[] = [];
  for (const [index, compose] of found.entries()) {
    const id = stackIdOf(compose, found);
    const model = resolved[id]?.model;
    const mainProjects = model ? mainProjectsOf(model, compose, facts) : [];
    const [main] = mainProjects;
    const beside = stacks.filter((other) => other.compose.directory === compose.directory);
    const twin = beside.find((other) => !main || other.mainProjects.includes(main));
    const own =
      beside.length > 0 ? subproject(project, main ?? '') : directoryProject(project, compose.directory);
    const name = index === 0 ? project : (twin?.project ?? own);
    stacks.push({ id, compose, project: name, mainProjects, resolved: resolved[id] });
  }
  return stacks;
}

/** Of each directory, the stack whose project its `.env` names. */
export const firstOfEachDirectory = (stacks: Stack[]): Stack[] =>
  stacks.filter(
    (stack) => stacks.find((other) => other.compose.directory === stack.compose.directory) === stack,
  );

/** The worktree's project for what the main checkout calls `name`, in a call from that project directory. */
export function projectFor(name: string, directory: string, stacks: Stack[], project: string): string {
  if (name === project || name.startsWith(subproject(project, ''))) return name;
  if (stacks.some((stack) => stack.project === name)) return name;
  const bearers = stacks.filter(({ mainProjects }) => mainProjects.includes(name));
  const bearer = bearers.find(({ compose }) => compose.directory === directory) ?? bearers[0];
  // A script may build a name from ours, as in `-p $COMPOSE_PROJECT_NAME-test`.
  return bearer?.project ?? subproject(project, normalised(name.replace(project, '')));
}
