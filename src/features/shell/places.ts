import { ancestorsOf } from '../../shared/paths.ts';

/** Comparing takes time in the square of the number of folders, and would then cost more than it saves. */
const MAX_COMPARED = 40;

/**
 * Tells the shell where it may go without asking again. One line is `+` (the same values as in `current`) or `-`,
 * then `/apps/web` for that very directory, or `/apps/web/` for those below it that have no line. The root's own
 * line has no path.
 */
export function placesList(
  withFiles: string[],
  current: string,
  valuesIn: (directory: string) => string,
): string {
  const known = new Set(['.', ...withFiles.flatMap((path) => [...ancestorsOf(path), path])]);
  const directories = [...known];
  const here = valuesIn(current);
  const line = (place: string, directory: string, isCurrent: boolean): string =>
    (isCurrent || (known.size <= MAX_COMPARED && valuesIn(directory) === here) ? '+' : '-') + place;
  const nearest =
    directories
      .filter((path) => current.startsWith(`${path}/`))
      .toSorted()
      .at(-1) ?? '.';
  const lines = directories.flatMap((directory) => {
    const place = directory === '.' ? '' : `/${directory}`;
    // No folder has this name, so it stands for any without env files.
    const below = directory === '.' ? '\0' : `${directory}/\0`;
    return [
      line(place, directory, directory === current),
      line(`${place}/`, below, directory === nearest && !known.has(current)),
    ];
  });
  return `\n${lines.join('\n')}\n`;
}
