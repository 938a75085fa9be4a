import { readFileSync } from 'node:fs';

/** A file that ships with wt-env, by its path in the package. Every chunk of the bundle lies in `dist/`. */
export const packagedFile = (path: string): string =>
  readFileSync(new URL(`../${path}`, import.meta.url), 'utf8');
