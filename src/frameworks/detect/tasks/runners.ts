import { basename, dirname, join } from 'node:path';
import { ancestorsOf, isInside } from '../../../shared/paths.ts';
import { readArguments } from '../shell-words.ts';
import { readTaskFile } from './includes.ts';
import { readJustfile } from './justfile.ts';
import { readMakefile } from './makefile.ts';
import { linesOf, type Reading, type RecipeLine } from './recipes.ts';

/** The files that each task runner looks for, in its own order. */
export const TASK_FILES = {
  just: ['justfile', 'Justfile', '.justfile'],
  make: ['GNUmakefile', 'makefile', 'Makefile'],
};

type Place = { root: string; directory: string };

/** An env file's ports are those that wt-env moves, so until a command runs they stay variables. */
const isNoEnvFile = (path: string): boolean => !/^\.env|\.env$/.test(basename(path));

function firstFile(
  root: string,
  directory: string,
  paths: string[],
  env: Reading['env'],
): { path: string; text: string } | undefined {
  for (const path of paths.filter((one) => isInside(root, join(root, one)))) {
    const text = readTaskFile(root, directory, path, env ? undefined : isNoEnvFile);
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

const from = (directory: string, launches: RecipeLine[]): RecipeLine[] =>
  launches.map((launch) => ({ ...launch, directory: join(directory, launch.directory ?? '.') }));

/** The lines that a `make` command runs. See `Reading` for `env`. */
export function make(words: string[], place: Place, env?: Reading['env']): RecipeLine[] | undefined {
  const apart = words.flatMap((word) => word.match(/^(-[Cfj])(.+)/)?.slice(1) ?? word);
  const { option, operands } = readArguments(apart, '-C --directory -f --file -o -I');
  const directory = join(place.directory, ...option('-C', '--directory'));
  const named = option('-f', '--file');
  const paths = (named.length > 0 ? named : TASK_FILES.make).map((name) => join(directory, name));
  const file = firstFile(place.root, directory, paths, env);
  const { names, given } = readOperands(operands.filter((word) => !/^\d+$/.test(word)));
  const isParallel = option('-j', '--jobs').length > 0;
  return file && from(directory, linesOf(readMakefile(file.text, { given, env }), names, isParallel));
}

export function just(
  words: string[],
  { root, directory }: Place,
  env?: Reading['env'],
): RecipeLine[] | undefined {
  const { option, operands } = readArguments(words, '-f --justfile -d --working-directory');
  const { names, given } = readOperands(operands);
  // `just api/dev` looks in `api`. Otherwise just searches upward.
  const start = join(directory, dirname(names[0] ?? '.'));
  const usual = [start, ...ancestorsOf(start).reverse(), '.'].flatMap((folder) =>
    TASK_FILES.just.map((name) => join(folder, name)),
  );
  const named = option('-f', '--justfile').map((name) => join(directory, name));
  const file = firstFile(root, directory, named.length > 0 ? named : usual, env);
  const recipes = names.map((name) => name.replace(/.*\//, ''));
  return file && from(dirname(file.path), linesOf(readJustfile(file.text, { given, env }), recipes, false));
}
