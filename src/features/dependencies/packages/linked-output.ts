import { join } from 'node:path';
import { ancestorsOf } from '../../../shared/paths.ts';
import { lstatIfPresent } from '../../../system/files.ts';

/** The link that an install would write through. `npm ci` empties the target of a linked `node_modules`. */
export function linkedOutput(root: string, outputs: string[]): string | undefined {
  const paths = new Set(outputs.flatMap((output) => [...ancestorsOf(output), output]));
  return [...paths].find((path) => lstatIfPresent(join(root, path))?.isSymbolicLink());
}
