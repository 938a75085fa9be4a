import { dirname, join, resolve } from 'node:path';
import { orNothing } from '../../../shared/or-nothing.ts';
import { isInside } from '../../../shared/paths.ts';
import { listIfPresent, readText } from '../../../system/files.ts';

/** make's `include a.mk b.mk`, and just's `import 'a.just'`. */
const INCLUDE = /^(?: *[-s]?include|import\??) +(?![:?+]*=)([^#\r\n]*)/gm;
const MAX_BYTES = 256 * 1024;
const MAX_FILES = 100;

const namesIn = (list: string): string[] => list.match(/[^\s'"()]+/g) ?? [];

/** The files that a Makefile or a justfile includes, as it spells them. */
export const includedNames = (text: string): string[] =>
  [...text.matchAll(INCLUDE)].flatMap(([, list = '']) => namesIn(list));

function matching(path: string): string[] {
  const [, start, end = ''] = path.match(/([^/*]*)\*([^/*]*)$/) ?? [];
  if (start === undefined) return [path];
  return (orNothing(() => listIfPresent(dirname(path))) ?? [])
    .filter((name) => name.startsWith(start) && name.endsWith(end))
    .sort()
    .map((name) => join(dirname(path), name));
}

/**
 * A Makefile's or justfile's text, with that of each included file in its place. make finds those from the
 * `directory` in which it runs, and just from the file that names them. `isWanted` is asked about each.
 */
export function readTaskFile(
  root: string,
  directory: string,
  file: string,
  isWanted: (path: string) => boolean = () => true,
): string | undefined {
  const seen = new Set<string>();
  const read = (path: string): string | undefined => {
    if (seen.has(path) || seen.size >= MAX_FILES) return undefined;
    seen.add(path);
    return orNothing(() => readText(path, MAX_BYTES))?.replace(INCLUDE, (line, list) =>
      namesIn(list)
        .flatMap((name) =>
          matching(resolve(line.startsWith('import') ? dirname(path) : resolve(root, directory), name)),
        )
        .flatMap((one) => (isInside(root, one) && isWanted(one) && read(one)) || [])
        .join('\n'),
    );
  };
  return read(resolve(root, file));
}
