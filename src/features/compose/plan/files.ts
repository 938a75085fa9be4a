import { basename, join } from 'node:path';
import type { Step } from '../../../shared/steps.ts';
import type { EnvFacts } from '../../env/facts.ts';
import { decide } from '../../env/plan/decisions.ts';
import { quoteEnvValue } from '../../env/quote.ts';
import { oncePerRound, type Round } from '../../feature.ts';
import { asBlock } from '../block/text.ts';
import type { ComposeFileEffect } from '../effects/compose-file.ts';
import type { ComposeFacts } from '../look.ts';
import { GUARD_PASS, OVERRIDE_HEADER, overridePathIn, type Stack } from '../model.ts';
import { pinsVolume } from './override.ts';
import { defaultProjectOf, firstOfEachDirectory, PROJECT } from './projects.ts';
import { type ComposeValues, composeValues, passedTo } from './stack.ts';
import type { OverridePlan } from './stack-values.ts';
import { hasTraefikLabels } from './traefik/routing.ts';
import { autoOverridePath } from './ways-in.ts';

interface FilesInput extends ComposeFacts {
  facts: EnvFacts;
  values: ComposeValues;
  tracked: string[];
  step: Step;
  overrides: OverridePlan[];
}

/** Compose loads only the first base file that it finds, and this name comes first. */
const FIRST_BASE = 'compose.yaml';

/**
 * Takes the override's place until there is one, and only sets the project's name. With `stops` it also makes
 * Compose fail, at a `${X:?}`: `down -v` would remove a volume with a fixed name, whoever owns it.
 */
function standIn({ toYaml }: FilesInput, name: string, stops: boolean): string {
  if (!toYaml) throw new Error('The YAML library was not loaded.');
  const guard = `\${${GUARD_PASS}:?this call loads no override, so it could reach the containers or volumes of the main checkout. Run wt-env up, or use wt-env compose}`;
  return toYaml({ name, 'x-wt-env': stops ? guard : undefined });
}

const baseOf = ({ step }: FilesInput, key: string, label: string) =>
  ({ kind: 'compose-file', key, step, label }) as const;

const generated = (input: FilesInput, path: string | undefined, text: string): ComposeFileEffect => ({
  ...baseOf(input, path ? `compose-file:${path}` : 'compose-file', path ?? 'override'),
  path,
  content: `${OVERRIDE_HEADER}\n${text}`,
});

const appended = (input: FilesInput, file: string, lines: string): ComposeFileEffect => ({
  ...baseOf(input, `compose-block:${file}`, `block in ${file}`),
  path: undefined,
  content: asBlock(lines),
  appendTo: { file, isTracked: input.tracked.includes(file) },
});

const overrideOf = ({ overrides }: FilesInput, stack: Stack): OverridePlan | undefined =>
  overrides.find((override) => override.stack === stack);

/** What could lead a call of this stack to the main checkout's. */
function dangersOf(input: FilesInput, stack: Stack) {
  const { root, source } = input.facts.identity;
  const { compose } = stack;
  const model = overrideOf(input, stack)?.model;
  const isNamed = input.stacks.some(
    (other) => other.compose.directory === compose.directory && other.compose.isNamed,
  );
  return {
    volumes: model ? pinsVolume(model) : compose.pinsVolume,
    name: isNamed || defaultProjectOf(root, compose) === defaultProjectOf(source, compose),
  };
}

/** Whether people or scripts pass `-f` in its directory, which loads no override. */
const takesFileFlags = ({ stacks }: FilesInput, { compose: { directory } }: Stack): boolean =>
  stacks.some(
    ({ compose }) =>
      compose.directory === directory &&
      (compose.byName?.base !== compose.files[0] ||
        compose.isDevContainer ||
        compose.calls.some(({ files }) => files.length > 0)),
  );

const trackedEnvFile = ({ facts }: FilesInput, path: string) =>
  facts.envFiles.find((file) => file.path === path && file.role === 'tracked');

/** A tracked env file gets Compose's lines only where nothing else keeps a call off the main checkout's stack. */
function envBlocks(input: FilesInput): ComposeFileEffect[] {
  const { facts, stacks, project, values } = input;
  return facts.envFiles.flatMap(({ path, role, variables }) => {
    const required = values.required.filter(
      (line) => line.path === path && /^(?:COMPOSE|WT_COMPOSE_GUARD)_/.test(line.name),
    );
    if (role !== 'tracked' || (required.length === 0 && basename(path) !== '.env')) return [];
    const sets = (wanted: string): boolean => variables.some(({ name }) => name === wanted);
    const stack = stacks.find(
      (one) => passedTo(one, facts).includes(path) || join(one.compose.directory, '.env') === path,
    );
    const dangers = stack && dangersOf(input, stack);
    const isNeeded =
      // When a file does not load, `down` goes by this name alone, so no Compose file can stop it.
      sets(PROJECT) ||
      required.some(({ name }) => name.includes('_GUARD_')) ||
      (sets('COMPOSE_FILE') && (dangers?.name || dangers?.volumes)) ||
      (stack && takesFileFlags(input, stack) && dangers?.name);
    const lines = new Map([
      [PROJECT, project],
      ...required.map(
        ({ name, raw }) => [name, raw ?? quoteEnvValue(values.values.get(name) ?? '')] as const,
      ),
    ]);
    return isNeeded
      ? appended(input, path, [...lines].map(([name, raw]) => `${name}=${raw}\n`).join(''))
      : [];
  });
}

/** The file that a bare `docker compose` loads by its name, in the stack's directory or any below it. */
function byNameFile(input: FilesInput, stack: Stack, amended: string[]): ComposeFileEffect[] {
  const { id, compose, project } = stack;
  const { byName, directory } = compose;
  if (!byName) return [];
  const { ownOverride } = byName;
  const override = overrideOf(input, stack);
  const dotEnv = join(directory, '.env');
  const dangers = dangersOf(input, stack);
  const volumes = compose.foundByName ? dangers.volumes : dangers.volumes || byName.pinsVolume;
  const hasOwnName = !trackedEnvFile(input, dotEnv) || amended.includes(dotEnv);
  const isHarmful = volumes || (!hasOwnName && dangers.name);
  // Without the override, the main checkout's Traefik would send requests to these containers.
  const isRouted = compose.foundByName && override !== undefined && hasTraefikLabels(stack);
  const path = autoOverridePath(compose);
  const isWanted = compose.foundByName && path !== undefined && (id === '' || override !== undefined);
  if (!isHarmful && !isWanted && !isRouted) return [];
  const fits = compose.foundByName || (!path && compose.files.includes(ownOverride?.path ?? ''));
  const text = override && fits ? override.text : standIn(input, project, volumes);
  // Ours hides the project's own override from Compose, so it starts with a copy of that.
  if (path) return [generated(input, path, ownOverride ? `${ownOverride.text}\n---\n${text}` : text)];
  if (basename(byName.base) !== FIRST_BASE && !isRouted)
    return [generated(input, join(directory, FIRST_BASE), standIn(input, project, true))];
  return ownOverride ? [appended(input, ownOverride.path, `---\n${text}`)] : [];
}

/** An override that no longer fits the project's files may miss a named volume, so its stand-in comes back. */
export function usableOverride(round: Round): OverridePlan | undefined {
  const { error, compose } = round.facts.compose;
  return error && compose?.pinsVolume
    ? undefined
    : decide(round).overrides.find(({ stack }) => stack.id === '');
}

/** The override, and the other files and blocks that keep calls of Compose off the main checkout's stack. */
export const composeFilesOf = oncePerRound((round): ComposeFileEffect[] => {
  if (round.config.compose === false) return [];
  const facts = round.facts.env;
  const { compose, stacks, project } = round.facts.compose;
  const override = usableOverride(round);
  const further = decide(round).overrides.filter(({ stack }) => stack.id !== '');
  const overrides = override ? [override, ...further] : further;
  const reliedOn = new Map(overrides.map(({ stack, reliedOn }) => [stack, reliedOn]));
  // The stand-ins must be written even when the `compose` step is skipped, so they join another step.
  const anyStep = (['env', 'files'] as const).find((step) => round.request.steps.includes(step));
  const input: FilesInput = {
    ...round.facts.compose,
    facts,
    overrides,
    values: composeValues(facts, round.facts.compose, overridePathIn(round.worktree.adminDir), reliedOn),
    tracked: round.listings.tracked.checkedOut,
    step: (override ? undefined : anyStep) ?? 'compose',
  };
  const fence =
    input.findsMain && !input.tracked.includes(FIRST_BASE)
      ? [generated(input, FIRST_BASE, standIn(input, project, true))]
      : [];
  if (!compose) return [...fence, ...envBlocks(input)];
  const blocks = envBlocks(input);
  const amended = amendedBy(blocks);
  return [
    generated(input, undefined, override?.text ?? standIn(input, project, compose.pinsVolume)),
    ...further.map(({ stack: { id }, text }) => ({
      ...generated(input, undefined, text),
      ...baseOf(input, `compose-override:${id}`, `override for ${id}`),
      stack: id,
    })),
    ...firstOfEachDirectory(stacks).flatMap((stack) => byNameFile(input, stack, amended)),
    ...fence,
    ...blocks,
  ];
});

export const amendedBy = (effects: ComposeFileEffect[]): string[] =>
  effects.flatMap(({ appendTo }) => appendTo?.file ?? []);
