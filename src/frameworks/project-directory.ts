import { basename, dirname, join } from 'node:path';
import { readArguments } from './detect/shell-words.ts';
import { FRAMEWORKS } from './index.ts';

/** The root-relative directory that a command is for, as with `dotnet run --project api`. It is typed in `directory`. */
export function projectDirectory([program = '', ...words]: string[], directory: string): string {
  const { options = [] } =
    FRAMEWORKS.find(({ projectOptions }) => projectOptions?.command.test(basename(program)))
      ?.projectOptions ?? {};
  const { option } = readArguments(words, options.join(' '));
  const [stated] = options.flatMap((name) => option(name));
  if (!stated || /^[/:]|,/.test(stated)) return directory;
  const place = join(directory, /proj$|\.xml$/.test(stated) ? dirname(stated) : stated).replace(/\/$/, '');
  return place.startsWith('..') ? directory : place;
}
