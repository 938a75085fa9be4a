import { basename, dirname, join } from 'node:path';
import type { Step } from '../../../shared/steps.ts';
import type { EnvFacts } from '../../env/facts.ts';
import { quoteEnvValue } from '../../env/quote.ts';
import { asBlock } from '../block/text.ts';
import type { ComposeFileEffect } from '../effects/compose-file.ts';
import {
  type ComposeFiles,
  type ComposeModel,
  GUARD_PASS,
  OVERRIDE_HEADER,
  type StackPlace,
} from '../model.ts';
import { pinsVolume } from './override.ts';
import { type ComposeValues, defaultProjectOf, otherProjects, PROJECT } from './stack.ts';
import { autoOverridePath } from './ways-in.ts';
import { toYaml } from './yaml.ts';

export interface FilesInput {
  facts: EnvFacts;
  compose: ComposeFiles | undefined;
  project: string;
  values: ComposeValues;
  tracked: string[];
  step: Step;
  /** Whether Compose, which searches upwards, would leave the worktree and find the main checkout's file. */
  findsMain: boolean;
  /** Absent while Compose has not read the project's files. */
  override?: { text: string; model: ComposeModel } | undefined;
}

/** Compose loads only the first base file that it finds, and this name comes first. */
const FIRST_BASE = 'compose.yaml';

/** Stands in for an override. Compose stops at a `${X:?}`, and removes volumes by name whoever owns them. */
const standIn = (project: string, stops: boolean): string =>
  toYaml({
    name: project,
    'x-wt-env': stops
      ? `\${${GUARD_PASS}:?this call loads no override, so it could reach the containers or volumes of the main checkout. Run wt-env up, or use wt-env compose}`
      : undefined,
  });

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

/** What could lead a call in this place to the main checkout's stack. */
function dangersOf({ facts: { identity }, compose, override }: FilesInput, place: StackPlace) {
  const model = place === compose ? override?.model : undefined;
  return {
    volumes: model ? pinsVolume(model) : place.pinsVolume,
    name:
      place.isNamed || defaultProjectOf(identity.root, place) === defaultProjectOf(identity.source, place),
  };
}

const trackedEnvFile = ({ facts }: FilesInput, path: string) =>
  facts.envFiles.find((file) => file.path === path && file.role === 'tracked');

/** A tracked env file gets Compose's lines only where nothing else keeps a call off the main checkout's stack. */
function envBlocks(input: FilesInput, places: StackPlace[]): ComposeFileEffect[] {
  const { facts, compose, project, values } = input;
  return facts.envFiles.flatMap(({ path, role, variables }) => {
    const required = values.required.filter(
      (line) => line.path === path && /^(?:COMPOSE|WT_COMPOSE_GUARD)_/.test(line.name),
    );
    if (role !== 'tracked' || (required.length === 0 && basename(path) !== '.env')) return [];
    const sets = (wanted: string): boolean => variables.some(({ name }) => name === wanted);
    const place = compose?.envFiles.includes(path)
      ? compose
      : places.find(({ directory }) => directory === dirname(path));
    const dangers = place && dangersOf(input, place);
    const isNeeded =
      // When a file does not load, `down` goes by this name alone, so no Compose file can stop it.
      sets(PROJECT) ||
      required.some(({ name }) => name.includes('_GUARD_')) ||
      (sets('COMPOSE_FILE') && (dangers?.name || dangers?.volumes)) ||
      (place?.takesFileFlags && dangers?.name);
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

/** The file that reaches a bare call which finds its files by name, from any directory below. */
function byNameFile(
  input: FilesInput,
  place: StackPlace,
  project: string,
  amended: string[],
): ComposeFileEffect[] {
  const { compose, override } = input;
  const { byName, directory } = place;
  if (!byName) return [];
  const { ownOverride } = byName;
  const isStack = place === compose && compose.foundByName;
  const dotEnv = join(directory, '.env');
  const dangers = dangersOf(input, place);
  const volumes = isStack ? dangers.volumes : dangers.volumes || byName.pinsVolume;
  const hasOwnName = !trackedEnvFile(input, dotEnv) || amended.includes(dotEnv);
  // Another directory's stack has a line in its `.env` that stops Compose.
  const isHarmful = (place === compose && volumes) || (!hasOwnName && dangers.name);
  const path = autoOverridePath(place);
  if (!isHarmful && !(isStack && path)) return [];
  const fits = isStack || (!path && place === compose && compose.files.includes(ownOverride?.path ?? ''));
  const text = override && fits ? override.text : standIn(project, volumes);
  // Ours hides the project's own override from Compose, so it starts with a copy of that.
  if (path) return [generated(input, path, ownOverride ? `${ownOverride.text}\n---\n${text}` : text)];
  if (basename(byName.base) !== FIRST_BASE)
    return [generated(input, join(directory, FIRST_BASE), standIn(project, true))];
  return ownOverride ? [appended(input, ownOverride.path, `---\n${text}`)] : [];
}

/** The override, and whatever else it takes to keep every call that we can reach off the main checkout's stack. */
export function planComposeFiles(input: FilesInput): ComposeFileEffect[] {
  const { facts, compose, project, override } = input;
  if (facts.config.compose === false) return [];
  const fence =
    input.findsMain && !input.tracked.includes(FIRST_BASE)
      ? [generated(input, FIRST_BASE, standIn(project, true))]
      : [];
  if (!compose) return [...fence, ...envBlocks(input, [])];
  const places = [compose, ...compose.others];
  const blocks = envBlocks(input, places);
  const amended = amendedBy(blocks);
  const projects = otherProjects(compose, project);
  return [
    generated(input, undefined, override?.text ?? standIn(project, compose.pinsVolume)),
    ...places.flatMap((place) => byNameFile(input, place, projects.get(place.directory) ?? project, amended)),
    ...fence,
    ...blocks,
  ];
}

export const amendedBy = (effects: ComposeFileEffect[]): string[] =>
  effects.flatMap(({ appendTo }) => appendTo?.file ?? []);
