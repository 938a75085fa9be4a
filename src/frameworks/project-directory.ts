import { basename, dirname, join } from 'node:path';
import { readArguments } from './detect/shell-words.ts';

/** The options with which a command names its project, the strongest first. */
const PROJECT_OPTIONS = new Map([
  ['mvn', ['-pl', '--projects', '-f', '--file']],
  ['dotnet', ['--startup-project', '-s', '--project']],
  ['go', ['-C']],
  ['cargo', ['--manifest-path']],
]);

/** The root-relative directory that a command is for, as with `dotnet run --project api`. It is typed in `directory`. */
export function projectDirectory([program = '', ...words]: string[], directory: string): string {
  const options = PROJECT_OPTIONS.get(basename(program).replace(/^mvn[wd]$/, 'mvn')) ?? [];
  const { option } = readArguments(words, options.join(' '));
  const [stated] = options.flatMap((name) => option(name));
  if (!stated || /^[/:]|,/.test(stated)) return directory;
  const place = join(directory, /proj$|\.(?:xml|toml)$/.test(stated) ? dirname(stated) : stated).replace(
    /\/$/,
    '',
  );
  return place.startsWith('..') ? directory : place;
}
