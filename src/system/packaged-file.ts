import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** A file that ships with wt-env, by its path in the package. The bundle lies in `dist/`. */
export const packagedPath = (path: string): string => join(import.meta.dirname, '..', path);

export const packagedFile = (path: string): string => readFileSync(packagedPath(path), 'utf8');
