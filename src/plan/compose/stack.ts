import { basename, dirname, join } from 'node:path';
import type { ComposeFiles, ComposeModel } from '../../shared/compose-model.ts';
import type { EnvPlan, RequiredLine } from '../env-files.ts';
import type { Identity } from '../facts.ts';
import type { Needs } from '../values.ts';
import type { VariableChange } from './container-values.ts';
import { usesFileVariable } from './ways-in.ts';

/** Variables that the Compose step needs, and the env files that must hold them. */
export interface ComposeValues {
  values: Map<string, string>;
  required: RequiredLine[];
}

/** `override` is absent until there is one. `hidden` are the values that it refers to by name. */
export function composeValues(
  compose: ComposeFiles | undefined,
  project: string,
  override?: string,
  hidden = new Map<string, string>(),
): ComposeValues {
  if (compose === undefined) return { values: new Map(), required: [] };
  const values = new Map([['COMPOSE_PROJECT_NAME', project], ...hidden]);
  const required = [...values.keys()].map((name) => ({ path: join(compose.directory, '.env'), name }));
  // A script's `-f` loads no override, but it does load the `.env` beside its file.
  for (const { files } of compose.scripts)
    required.push({ path: join(dirname(files[0] ?? ''), '.env'), name: 'COMPOSE_PROJECT_NAME' });
  if (override && usesFileVariable(compose)) {
    values.set('COMPOSE_FILE', [...compose.files, override].join(':'));
    required.push({ path: '.env', name: 'COMPOSE_FILE' });
  }
  return { values, required };
}

export function changesOf({ settings }: Needs, { project }: EnvPlan, dotEnv?: string): VariableChange[] {
  const views = new Map(project.files.map((file) => [file.path, project.viewFrom(file)]));
  return settings
    .filter(({ file }) => file.role === 'ignored' || file.role === 'alias')
    .map(({ name, value, file }) => ({
      name,
      before: value,
      after: views.get(file.path)?.value(name) ?? value,
      interpolates: file.path === dotEnv,
    }));
}

/** Unless something names it, a project is called after its directory, which differs between checkouts. */
export function defaultProjectOf(checkout: string, { directory }: ComposeFiles): string {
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
  return model.name === defaultProjectOf(root, compose) ? defaultProjectOf(source, compose) : model.name;
}
