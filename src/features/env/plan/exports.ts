import { basename } from 'node:path';
import { isWithin } from '../../../shared/paths.ts';
import type { RunMode } from '../../../shared/reports.ts';
import type { EnvFile } from '../types.ts';
import { isEditable, likelyModeOf } from './uncarried.ts';
import type { EnvProject, View } from './view.ts';

function nearestWithFiles(project: EnvProject, directory: string): string {
  const above = project.directories().filter((candidate) => isWithin(candidate, directory));
  return above.toSorted((a, b) => b.length - a.length)[0] ?? '.';
}

/** With no test file and no known loader, nothing says that tests skip `.env.local`. */
function modesOf(project: EnvProject, directory: string, likelyMode: RunMode): RunMode[] {
  const testsMayDiffer = ({ mode, loader, path }: EnvFile): boolean =>
    mode === 'test' || (basename(path) === '.env.local' && (loader !== undefined || likelyMode === 'test'));
  return project.filesIn(directory).some(testsMayDiffer) ? ['development', 'test'] : ['development'];
}

export interface ExportChoice {
  /** Only this mode counts. */
  mode?: RunMode | undefined;
  /** The mode to assume for a value that no file of the worktree's own carries. */
  likelyMode: RunMode;
  /** Ignores the packages below the directory. */
  ownOnly?: boolean;
  /** Variables that some program would read from a tracked file, although an ignored one overrides them. */
  exposed?: string[] | undefined;
  /** Port variables that several servers of a directory read, each with a default of its own. */
  contested?: { directory: string; name: string }[] | undefined;
}

const onlyOne = (values: (string | undefined)[]): string | undefined =>
  new Set(values).size === 1 ? values[0] : undefined;

/**
 * An exported variable beats every file, so a value is exported only if every mode and package agrees
 * on it. The exception is one that the app would otherwise read, unchanged, from a tracked file.
 */
export function exportedValues(
  project: EnvProject,
  names: string[],
  from: string,
  choice: ExportChoice,
): Map<string, string> {
  const directory = nearestWithFiles(project, from);
  const likelyMode = choice.mode ?? choice.likelyMode;
  const viewsOf = (place: string): View[] =>
    (choice.mode ? [choice.mode] : modesOf(project, place, likelyMode)).map((mode) =>
      project.view(place, mode),
    );
  // A command may start the packages below its directory, or load env files from a folder such as `config/`.
  const places = project
    .directories()
    .filter((other) => !choice.ownOnly && other !== directory && (from === '.' || isWithin(from, other)));
  const [here, below] = [viewsOf(directory), places.flatMap(viewsOf)];
  const likely = [directory, ...places].map((place) => project.view(place, likelyMode));
  const onRequest = [directory, ...places]
    .flatMap((place) => project.filesIn(place))
    .filter((file) => file.mode === 'other' && file.role === 'tracked' && likelyModeOf(file) === likelyMode)
    .map((file) => project.viewFrom(file));
  const isInFolder = ({ role, directory: place }: EnvFile): boolean =>
    role === 'tracked' && project.filesIn(place).every((file) => file.role !== 'default');

  const uncarriedValue = (name: string): string | undefined => {
    const readings = (views: View[]) =>
      views.flatMap((view) => {
        const file = view.definition(name)?.file;
        return file ? [{ file, value: view.value(name) }] : [];
      });
    const all = [readings(likely), readings(onRequest)].find((found) => found.length > 0) ?? [];
    // A tracked env file in a folder with no app, such as `config/`, beats the default in the app's code.
    const used = all.some(({ file }) => isInFolder(file))
      ? all.filter(({ file }) => file.role !== 'default' || file.directory !== directory)
      : all;
    const isNeeded = choice.exposed?.includes(name) || used.some(({ file }) => !isEditable(file));
    return isNeeded ? onlyOne(used.map(({ value }) => value)) : undefined;
  };
  const exported = new Map<string, string>();
  const withheld = (choice.contested ?? [])
    .filter((variable) => variable.directory === directory || places.includes(variable.directory))
    .map(({ name }) => name);
  for (const name of names.filter((candidate) => !withheld.includes(candidate))) {
    const own = here.some((view) => view.definition(name)) ? here.map((view) => view.value(name)) : [];
    const value =
      onlyOne([...own, ...below.flatMap((view) => view.value(name) ?? [])]) ?? uncarriedValue(name);
    if (value !== undefined) exported.set(name, value);
  }
  return exported;
}

/** One value for each name: the root's development value, else the first that any file has. */
export function representativeValues(project: EnvProject, names: string[]): Map<string, string> {
  const views = [
    ...['.', ...project.directories()].map((directory) => project.view(directory, 'development')),
    ...project.files
      .filter(({ mode }) => mode === 'test' || mode === 'other')
      .map((file) => project.viewFrom(file)),
  ];
  const firstViews = new Map(
    views.toReversed().flatMap((view) => view.names().map((name) => [name, view] as const)),
  );
  const values = new Map<string, string>();
  for (const name of names) {
    const value = firstViews.get(name)?.value(name);
    if (value !== undefined) values.set(name, value);
  }
  return values;
}
