import { basename, join } from 'node:path';
import type { EnvFacts, Identity } from '../../env/facts.ts';
import type { EnvPlan, RequiredLine } from '../../env/plan/env-files.ts';
import type { Needs } from '../../env/plan/needs.ts';
import { VALUES_FILE } from '../../env/types.ts';
import type { ComposeFiles, ComposeModel, StackPlace } from '../model.ts';
import type { VariableChange } from './container-values.ts';
import { scriptGuards } from './scripts.ts';
import { usesFileVariable } from './ways-in.ts';

/** Variables that the Compose step needs, and the env files that must hold them. */
export interface ComposeValues {
  values: Map<string, string>;
  required: RequiredLine[];
}

export const PROJECT = 'COMPOSE_PROJECT_NAME';

/** Another directory's stack may use the same names for its services, so it is a project of its own. */
export function otherProjects(compose: ComposeFiles | undefined, project: string): Map<string, string> {
  const directories = (compose?.others ?? []).map(({ directory }) => directory);
  return new Map(
    directories.map((directory) => [
      directory,
      `${project}-${directory.toLowerCase().replace(/[^a-z0-9]+/g, '-')}`,
    ]),
  );
}

/** Whether an env file sets the project's name. It must then change, even if no Compose file was found. */
export const namesProject = ({ config, envFiles }: EnvFacts): boolean =>
  config.compose !== false &&
  envFiles.some(({ variables }) => variables.some(({ name }) => name === PROJECT));

/** `override` is the path of the override or its stand-in. `further` are the values that it relies on. */
export function composeValues(
  facts: EnvFacts,
  compose: ComposeFiles | undefined,
  project: string,
  override?: string,
  model?: ComposeModel,
  further = new Map<string, string>(),
): ComposeValues {
  if (compose === undefined)
    return { values: new Map(namesProject(facts) ? [[PROJECT, project]] : []), required: [] };
  const values = new Map([[PROJECT, project], ...further]);
  const required: RequiredLine[] = [join(compose.directory, '.env'), ...compose.envFiles].flatMap((path) =>
    [...values.keys()].map((name) => ({ path, name })),
  );
  for (const [directory, raw] of otherProjects(compose, project))
    required.push({ path: join(directory, '.env'), name: PROJECT, raw });
  if (override && usesFileVariable(compose)) {
    values.set('COMPOSE_FILE', [...compose.files, override].join(':'));
    required.push({ path: '.env', name: 'COMPOSE_FILE' });
  }
  return { values, required: [...required, ...scriptGuards(compose, model)] };
}

/** Each env variable's value in the main checkout and in the worktree. */
export function changesOf(
  { settings }: Needs,
  { project, effects }: EnvPlan,
  dotEnv?: string,
): VariableChange[] {
  // A line that we add, such as PORT, takes the place of the value that the code falls back on.
  const added = new Set(
    effects.flatMap(({ path, edits }) =>
      path === VALUES_FILE ? [] : edits.filter(({ from }) => from === null).map(({ name }) => name),
    ),
  );
  const views = new Map(project.files.map((file) => [file.path, project.viewFrom(file)]));
  return settings
    .filter(
      ({ file, name }) =>
        file.role === 'ignored' || file.role === 'alias' || (file.role === 'default' && added.has(name)),
    )
    .map(({ name, value, file }) => ({
      name,
      before: value,
      after: views.get(file.path)?.value(name) ?? value,
      interpolates: file.path === dotEnv,
      directory: file.directory,
    }));
}

/** Unless something names it, a project is called after its directory, which differs between checkouts. */
export function defaultProjectOf(checkout: string, { directory }: StackPlace): string {
  return basename(join(checkout, directory))
    .toLowerCase()
    .replace(/[^a-z0-9_-]/g, '')
    .replace(/^[_-]+/, '');
}

export function mainProjectOf(
  model: ComposeModel,
  compose: ComposeFiles,
  { root, source }: Identity,
): string {
  const isByDirectory = !compose.isNamed && model.name === defaultProjectOf(root, compose);
  return isByDirectory ? defaultProjectOf(source, compose) : model.name;
}
