import { basename, dirname, join } from 'node:path';
import { ancestorsOf, isInside } from '../../../shared/paths.ts';
import type { Launch, Launcher } from '../launchers.ts';
import { readArguments } from '../shell-words.ts';
import { readTaskFile } from './includes.ts';
import { readJustfile } from './justfile.ts';
import { readMakefile } from './makefile.ts';
import { launchesOf } from './recipes.ts';

/** The files that each task runner looks for, in its own order. */
export const TASK_FILES = {
  just: ['justfile', 'Justfile', '.justfile'],
  make: ['GNUmakefile', 'makefile', 'Makefile'],
};

/** An env file's ports are those that wt-env moves, so they stay variables. */
const isNoEnvFile = (path: string): boolean => !/^\.env|\.env$/.test(basename(path));

function firstFile(
  root: string,
  directory: string,
  paths: string[],
): { path: string; text: string } | undefined {
  for (const path of paths.filter((one) => isInside(root, join(root, one)))) {
    const text = readTaskFile(root, directory, path, isNoEnvFile);
    if (text !== undefined) return { path, text };
  }
  return undefined;
}

/** Parts `dev PORT=1` into the recipes and the variables. */
const readOperands = (operands: string[]) => ({
  names: operands.filter((word) => !word.includes('=')),
  given: Object.fromEntries(
    operands.flatMap((word) => (word.includes('=') ? [word.split(/=(.*)/s, 2)] : [])),
  ),
});

const from = (directory: string, launches: Launch[]): Launch[] =>
  launches.map((launch) => ({ ...launch, directory: join(directory, launch.directory ?? '.') }));

export const make: Launcher = (words, place) => {
  const apart = words.flatMap((word) => word.match(/^(-[Cfj])(.+)/)?.slice(1) ?? word);
  const { option, operands } = readArguments(apart, '-C --directory -f --file');
  const directory = join(place.directory, ...option('-C', '--directory'));
  const named = option('-f', '--file');
  const paths = (named.length > 0 ? named : TASK_FILES.make).map((name) => join(directory, name));
  const file = firstFile(place.root, directory, paths);
  const { names, given } = readOperands(operands.filter((word) => !/^\d+$/.test(word)));
  const isParallel = option('-j', '--jobs').length > 0;
  return file && from(directory, launchesOf(readMakefile(file.text, given), names, isParallel));
};

export const just: Launcher = (words, { root, directory }) => {
  const { option, operands } = readArguments(words, '-f --justfile -d --working-directory');
  const { names, given } = readOperands(operands);
  // `just api/dev` looks in `api`. Otherwise just searches upward.
  const start = join(directory, dirname(names[0] ?? '.'));
  const usual = [start, ...ancestorsOf(start).reverse(), '.'].flatMap((folder) =>
    TASK_FILES.just.map((name) => join(folder, name)),
  );
  const named = option('-f', '--justfile').map((name) => join(directory, name));
  const file = firstFile(root, directory, named.length > 0 ? named : usual);
  const recipes = names.map((name) => name.replace(/.*\//, ''));
  return file && from(dirname(file.path), launchesOf(readJustfile(file.text, given), recipes, false));
};
