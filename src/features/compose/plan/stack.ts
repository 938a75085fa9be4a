import { join } from 'node:path';
import type { EnvFacts } from '../../env/facts.ts';
import type { EnvPlan, RequiredLine } from '../../env/plan/env-files.ts';
import type { Needs } from '../../env/plan/needs.ts';
import { VALUES_FILE } from '../../env/types.ts';
import type { Stack } from '../model.ts';
import type { VariableChange } from './container-values.ts';
import { guardsOf } from './guards.ts';
import { firstOfEachDirectory, PROJECT } from './projects.ts';
import { usesFileVariable } from './ways-in.ts';

/** Variables that the Compose step needs, and the env files that must hold them. */
export interface ComposeValues {
  values: Map<string, string>;
  required: RequiredLine[];
}

/** Whether an env file sets the project's name. It must then change, even if no Compose file was found. */
export const namesProject = ({ config, envFiles }: EnvFacts): boolean =>
  config.compose !== false &&
  envFiles.some(({ variables }) => variables.some(({ name }) => name === PROJECT));

/** The project's env files that scripts give the stack with `--env-file`. */
export const passedTo = ({ compose }: Stack, { envFiles }: EnvFacts): string[] =>
  compose.calls
    .flatMap((call) => call.envFiles)
    .filter((passed) =>
      envFiles.some(({ path, role }) => path === passed && ['ignored', 'tracked'].includes(role)),
    );

/** `override` is the path of the first stack's override, or its stand-in. `reliedOn` are the values that each override names. */
export function composeValues(
  facts: EnvFacts,
  { stacks, project }: { stacks: Stack[]; project: string },
  override: string,
  reliedOn = new Map<Stack, Map<string, string>>(),
): ComposeValues {
  const [first] = stacks;
  const values = new Map(first || namesProject(facts) ? [[PROJECT, project]] : []);
  const required: RequiredLine[] = [];
  const named = firstOfEachDirectory(stacks);
  for (const stack of stacks) {
    const dotEnv = join(stack.compose.directory, '.env');
    const paths = [dotEnv, ...stack.compose.envFiles];
    if (stack === first) required.push(...paths.map((path) => ({ path, name: PROJECT })));
    else if (named.includes(stack)) required.push({ path: dotEnv, name: PROJECT, raw: stack.project });
    for (const [name, value] of reliedOn.get(stack) ?? []) {
      values.set(name, value);
      required.push(...paths.map((path) => ({ path, name })));
    }
  }
  // Compose reads these in place of `.env`. One that several stacks are given names the first of them.
  for (const stack of stacks) {
    for (const path of passedTo(stack, facts))
      if (!required.some((line) => line.path === path && line.name === PROJECT))
        required.push({ path, name: PROJECT, raw: stack.project });
  }
  if (first && usesFileVariable(first.compose)) {
    values.set('COMPOSE_FILE', [...first.compose.files, override].join(':'));
    required.push({ path: '.env', name: 'COMPOSE_FILE' });
  }
  const guards = stacks.flatMap((stack) => guardsOf(stack, passedTo(stack, facts)));
  return { values, required: [...required, ...guards] };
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
