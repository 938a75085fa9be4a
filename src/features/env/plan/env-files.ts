import { basename } from 'node:path';
import type { Notice } from '../../notices.ts';
import { valuesOf } from '../../tools/stacks.ts';
import type { EnvFileEffect } from '../effects/env-file.ts';
import type { EnvFacts } from '../facts.ts';
import { portableValue, quoteEnvValue } from '../quote.ts';
import type { EnvFile } from '../types.ts';
import { type EnvEdit, VALUES_FILE } from '../types.ts';
import { representativeValues } from './exports.ts';
import type { Needs } from './needs.ts';
import {
  carrierOf,
  findInTrackedFiles,
  findUncarried,
  isEditable,
  isModeOverlay,
  type Uncarried,
} from './uncarried.ts';
import type { Values } from './values.ts';
import { EnvProject, givenValues, type Inherited, plainEnvFile, type Setting, settingIn } from './view.ts';

/** A variable that must be in a certain file, such as Compose's `.env`. */
export interface RequiredLine {
  path: string;
  name: string;
  /** The text to write, for a variable that is not one of the worktree's values. */
  raw?: string;
}

export interface EnvPlan {
  effects: EnvFileEffect[];
  /** Every file, with the worktree's values. */
  project: EnvProject;
  /** The variables whose values are the worktree's own. */
  names: string[];
  uncarried: Uncarried[];
  notices: Notice[];
}

const blankFile = (path: string): EnvFile => ({
  ...plainEnvFile(path, 'ignored', []),
  mode: 'base',
  origin: { kind: 'generated' },
});

function effectFor(file: EnvFile, edits: EnvEdit[]): EnvFileEffect {
  const current = new Set(edits.map((edit) => JSON.stringify(edit)));
  return {
    kind: 'env-file',
    key: `env-file:${file.path}`,
    step: file.isAbsent || file.mergesFrom ? 'files' : 'env',
    label: file.path,
    path: file.path,
    origin: file.origin ?? { kind: 'found' },
    baseline: file.baseline,
    base: file.base,
    mergesFrom: file.mergesFrom,
    edits,
    outdated: file.liveEdits.filter((edit) => !current.has(JSON.stringify(edit))),
  };
}

const spelled = (value: string | undefined): string | undefined =>
  value === undefined ? undefined : quoteEnvValue(portableValue(value));

/** Only the loader can finish a value that runs a command, or that extends the shell's own as `PATH` does. */
const isLeftToLoader = ({ name, file, pieces }: Setting): boolean =>
  name === 'PATH' ||
  pieces.some(
    ({ isUnknown, text }) =>
      isUnknown && (text.match(/\$\{?(\w+)/)?.[1] === name || (text.includes('$(') && isEditable(file))),
  );

function changedNames({ original }: Needs, { rewritten }: Values, after: EnvProject): string[] {
  return [...rewritten].flatMap(([file, copy]) => {
    const [before, now] = [original.viewFrom(file), after.viewFrom(copy)];
    const isChanged = (name: string): boolean => {
      const definition = now.definition(name);
      return (
        definition !== undefined &&
        before.value(name) !== now.value(name) &&
        !isLeftToLoader(settingIn(now, definition))
      );
    };
    return file.mode === 'production' ? [] : copy.variables.map(({ name }) => name).filter(isChanged);
  });
}

/** Most lines give the right value in every mode by themselves, and then need no overlay. */
function withoutNeedlessOverlays(files: EnvFile[], inherited: Inherited): EnvProject {
  const all = new EnvProject(files, inherited);
  const plain = new EnvProject(
    files.filter((file) => !isModeOverlay(file)),
    inherited,
  );
  const needed = files.filter(isModeOverlay).flatMap((file) => {
    const [wanted, given] = [all.viewFrom(file), plain.view(file.directory, file.mode)];
    const variables = file.variables.filter(({ name }) => wanted.value(name) !== given.value(name));
    return variables.length > 0 ? [{ ...file, variables }] : [];
  });
  return new EnvProject([...needed, ...plain.files], inherited);
}

export function planEnvFiles(
  facts: EnvFacts,
  needs: Needs,
  values: Values,
  required: RequiredLine[],
): EnvPlan {
  const { rewritten, provided } = values;
  const defaults = givenValues('wt-env', Object.fromEntries(provided));
  const project = withoutNeedlessOverlays([...rewritten.values(), defaults], facts.inherited);
  const names = [...new Set([...provided.keys(), ...changedNames(needs, values, project)])];
  const onDisk = facts.envFiles.map((file) => (isEditable(file) && rewritten.get(file)) || file);
  const actual = new EnvProject([...onDisk, defaults], facts.inherited);

  const byPath = new Map(
    facts.envFiles.filter(({ role }) => role !== 'default').map((file) => [file.path, file]),
  );
  const added = new Map<string, Map<string, string>>();
  const add = (path: string | undefined, name: string, raw: string | undefined): boolean => {
    if (path === undefined || raw === undefined || (byPath.get(path)?.role ?? 'ignored') !== 'ignored')
      return false;
    if (!byPath.has(path)) byPath.set(path, blankFile(path));
    if (!byPath.get(path)?.variables.some((variable) => variable.name === name))
      added.set(path, (added.get(path) ?? new Map()).set(name, raw));
    return true;
  };
  const databaseVariables = new Set([
    ...needs.databases.uses.map(({ setting }) => setting.name),
    ...needs.databases.inStack.map(({ variable }) => variable),
  ]);
  // Migration tools and dotenv read the tracked file, and not the one that the framework loads over it.
  const hasOtherReaders = ({ name, directory }: Uncarried): boolean =>
    databaseVariables.has(name) &&
    (facts.context.prismaDirectories.length > 0 ||
      facts.programs.some((program) => program.directory === directory && program.hasOtherLoaders));
  const isCarried = (item: Uncarried): boolean =>
    add(
      carrierOf(item, facts, actual),
      item.name,
      spelled(project.view(item.directory, item.mode).value(item.name)),
    );
  const isReadAlone = (item: Uncarried): boolean =>
    item.file.mode === 'other'
      ? // With a Compose stack, such a file is for the containers, whose ports stay as they are.
        required.length === 0 || needs.databases.uses.some(({ setting }) => setting.name === item.name)
      : !item.file.loader || basename(item.file.path) === '.envrc' || hasOtherReaders(item);
  const uncarried = [
    ...findUncarried(actual, project, names).filter((item) => !isCarried(item) || hasOtherReaders(item)),
    ...findInTrackedFiles(rewritten).filter((item) => names.includes(item.name) && isReadAlone(item)),
  ];
  const ofStacks = (facts.toolStacks ?? []).flatMap((stack) =>
    valuesOf(stack, values.moves).map(([name, raw]) => ({ path: stack.carrier, name, raw })),
  );
  const stated = [...required, ...ofStacks];
  for (const { path, name, raw } of [...stated, ...(facts.tools?.lines ?? [])])
    add(path, name, raw ?? spelled(provided.get(name)));
  // A variable that only the config names is added to `.env`, where the app will find it.
  const inFiles = new Set(
    needs.settings.filter(({ file }) => file.role !== 'default').map(({ name }) => name),
  );
  const configured = [
    ...facts.config.env.keys(),
    ...facts.config.ports.keys(),
    ...facts.config.databaseSources.keys(),
  ].filter((name) => !inFiles.has(name));
  const representative = representativeValues(project, names);
  if (byPath.has('.env')) for (const name of configured) add('.env', name, spelled(representative.get(name)));

  const effects = [...byPath.values()]
    .filter(({ role }) => role === 'ignored')
    .flatMap((file) => {
      const changed = file.variables.flatMap(({ name, raw }, position): EnvEdit[] => {
        const line = stated.find((other) => other.path === file.path && other.name === name);
        const to = line?.raw ?? rewritten.get(file)?.variables[position]?.raw ?? raw;
        return to === raw ? [] : [{ name, from: raw, to }];
      });
      const edits = [
        ...changed,
        ...[...(added.get(file.path) ?? [])].map(([name, to]) => ({ name, from: null, to })),
      ];
      const hasNothingToDo =
        file.origin?.kind === 'found' && !file.base && edits.length + file.liveEdits.length === 0;
      return hasNothingToDo ? [] : [effectFor(file, edits)];
    });

  const notices: Notice[] = [];
  const lines = [...representative].flatMap(([name, value]): EnvEdit[] => {
    const to = spelled(value);
    if (to === undefined || to.includes('$')) notices.push({ kind: 'dollar-in-value', subject: name });
    return to === undefined || !/^\w+$/.test(name) ? [] : [{ name, from: null, to }];
  });
  effects.push(effectFor(facts.valuesFile ?? blankFile(VALUES_FILE), lines));
  return { effects, project, names, uncarried, notices };
}
