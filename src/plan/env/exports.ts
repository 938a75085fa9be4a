import { isWithin } from '../../shared/paths.ts';
import type { RunMode } from '../../shared/reports.ts';
import type { EnvProject, View } from './view.ts';

function nearestWithFiles(project: EnvProject, directory: string): string {
  const above = project.directories().filter((candidate) => isWithin(candidate, directory));
  return above.toSorted((a, b) => b.length - a.length)[0] ?? '.';
}

function modesOf(project: EnvProject, directory: string): RunMode[] {
  return project.filesIn(directory).some(({ mode }) => mode === 'test')
    ? ['development', 'test']
    : ['development'];
}

/** Views of the packages below a directory, which a command run there may start. */
function viewsBelow(project: EnvProject, directory: string, modes: (directory: string) => RunMode[]): View[] {
  return project
    .directories()
    .filter((other) => other !== directory && (directory === '.' || isWithin(directory, other)))
    .flatMap((other) => modes(other).map((mode) => project.view(other, mode)));
}

export interface ExportChoice {
  /** Only this mode counts. */
  mode?: RunMode | undefined;
  /** The mode to assume for a value that no file of the worktree's own carries. */
  likelyMode: RunMode;
  /** Leaves the packages below the directory out of account. */
  ownOnly?: boolean;
}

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
  const modes = (other: string): RunMode[] => (choice.mode ? [choice.mode] : modesOf(project, other));
  const here = modes(directory).map((mode) => project.view(directory, mode));
  const below = choice.ownOnly ? [] : viewsBelow(project, from, modes);
  const likely = project.view(directory, choice.mode ?? choice.likelyMode);
  const exported = new Map<string, string>();
  for (const name of names) {
    const own = here.map((view) => view.value(name));
    const others = below.flatMap((view) => view.value(name) ?? []);
    const candidates = new Set([...(own.some((value) => value !== undefined) ? own : []), ...others]);
    const role = likely.definition(name)?.file.role;
    const isUncarried =
      role !== undefined &&
      role !== 'ignored' &&
      role !== 'alias' &&
      others.every((value) => own.includes(value));
    const value = candidates.size === 1 ? [...candidates][0] : isUncarried ? likely.value(name) : undefined;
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
