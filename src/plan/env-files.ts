import { dirname, join } from 'node:path';
import type { EnvFile } from '../config/types.ts';
import type { EnvFileEffect } from '../effects/types.ts';
import { type EnvEdit, VALUES_FILE } from '../shared/env-edit.ts';
import { portableValue, quoteEnvValue } from '../shared/env-quote.ts';
import type { Notice } from '../shared/notices.ts';
import { representativeValues } from './env/exports.ts';
import { EnvProject, literalFile } from './env/view.ts';
import type { Facts } from './facts.ts';
import type { Needs } from './needs.ts';
import type { Values } from './values.ts';

/** A value that the app would read, as the main checkout has it, from a file that we may not edit. */
export interface Uncarried {
  name: string;
  file: EnvFile;
  directory: string;
  mode: 'development' | 'test';
}

/** A variable that must stand in a certain file, such as Compose's `.env`. */
export interface RequiredLine {
  path: string;
  name: string;
  /** As it is to be written, when it is none of the worktree's values. */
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
  path,
  directory: dirname(path),
  mode: 'base',
  role: 'ignored',
  variables: [],
  handEdits: new Map(),
  liveEdits: [],
  origin: { kind: 'generated' },
});

function effectFor(file: EnvFile, edits: EnvEdit[]): EnvFileEffect {
  const current = new Set(edits.map((edit) => JSON.stringify(edit)));
  return {
    kind: 'env-file',
    key: `env-file:${file.path}`,
    step: file.origin?.kind === 'copied' && file.isAbsent ? 'files' : 'env',
    label: file.path,
    path: file.path,
    origin: file.origin ?? { kind: 'found' },
    baseline: file.baseline,
    edits,
    outdated: file.liveEdits.filter((edit) => !current.has(JSON.stringify(edit))),
  };
}

const spelled = (value: string | undefined): string | undefined =>
  value === undefined ? undefined : quoteEnvValue(portableValue(value));

function changedNames({ original }: Needs, { rewritten }: Values, after: EnvProject): string[] {
  return [...rewritten].flatMap(([file, copy]) => {
    const [before, now] = [original.viewFrom(file), after.viewFrom(copy)];
    return file.mode === 'production'
      ? []
      : copy.variables.map(({ name }) => name).filter((name) => before.value(name) !== now.value(name));
  });
}

function findUncarried({ original }: Needs, after: EnvProject, names: string[]): Uncarried[] {
  const own = new Set(names);
  return after.directories().flatMap((directory) =>
    (['development', 'test'] as const).flatMap((mode) => {
      const [before, now] = [original.view(directory, mode), after.view(directory, mode)];
      return now
        .names()
        .filter((name) => own.has(name))
        .flatMap((name): Uncarried[] => {
          const { file, raw } = now.definition(name) ?? {};
          const isOurs = file?.role === 'ignored' || file?.role === 'alias';
          // A tracked value that only refers to a changed one follows it with no help.
          const follows = raw === before.definition(name)?.raw && file?.role !== 'default';
          if (file?.directory !== directory || isOurs || follows || before.value(name) === now.value(name))
            return [];
          return [{ name, file, directory, mode }];
        });
    }),
  );
}

/** The ignored file that the app loads over the one that we may not edit. */
function carrierOf({ name, file, directory, mode }: Uncarried, facts: Facts): string | undefined {
  const app = facts.apps.find((candidate) => candidate.directory === directory);
  const dotEnv = join(directory, '.env');
  const hasDotEnv = facts.envFiles.some(({ path, role }) => path === dotEnv && role === 'ignored');
  if (file.role === 'default' && file.path === app?.file) {
    return app.readsPort === 'file' && name === app.portVariable && hasDotEnv ? dotEnv : undefined;
  }
  if (!app?.loadsLocalFiles || file.role === 'forced') return undefined;
  return join(
    directory,
    mode === 'development' && file.mode === 'base' ? '.env.local' : `.env.${mode}.local`,
  );
}

export function planEnvFiles(facts: Facts, needs: Needs, values: Values, required: RequiredLine[]): EnvPlan {
  const { rewritten, provided } = values;
  const defaults = literalFile('wt-env', 'default', Object.fromEntries(provided));
  const project = new EnvProject([...rewritten.values(), defaults], facts.inherited);
  const names = [...new Set([...provided.keys(), ...changedNames(needs, values, project)])];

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
    (facts.clues.prismaDirectories.length > 0 ||
      facts.apps.some((app) => app.directory === directory && app.hasOtherLoaders));
  const uncarried = findUncarried(needs, project, names).filter((item) => {
    if (item.file === defaults) return false;
    const isCarried = add(
      carrierOf(item, facts),
      item.name,
      spelled(project.view(item.directory, item.mode).value(item.name)),
    );
    return !isCarried || hasOtherReaders(item);
  });
  for (const { path, name, raw } of required) add(path, name, raw ?? spelled(provided.get(name)));
  // What the config asks for by name belongs where the app looks for it.
  const inFiles = new Set(
    needs.settings.filter(({ file }) => file.role !== 'default').map(({ name }) => name),
  );
  const configured = [...facts.config.env.keys(), ...facts.config.ports.keys()].filter(
    (name) => !inFiles.has(name),
  );
  const representative = representativeValues(project, names);
  if (byPath.has('.env')) for (const name of configured) add('.env', name, spelled(representative.get(name)));

  const effects = [...byPath.values()]
    .filter(({ role }) => role === 'ignored')
    .flatMap((file) => {
      const changed = file.variables.flatMap(({ name, raw }, position): EnvEdit[] => {
        const stated = required.find((line) => line.path === file.path && line.name === name)?.raw;
        const to = stated ?? rewritten.get(file)?.variables[position]?.raw ?? raw;
        return to === raw ? [] : [{ name, from: raw, to }];
      });
      const edits = [
        ...changed,
        ...[...(added.get(file.path) ?? [])].map(([name, to]) => ({ name, from: null, to })),
      ];
      const hasNothingToDo = file.origin?.kind === 'found' && edits.length + file.liveEdits.length === 0;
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
