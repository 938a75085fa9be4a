import { randomUUID } from 'node:crypto';
import { chmodSync, chownSync, realpathSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { digest } from '../shared/digest.ts';
import { orNothing } from '../shared/or-nothing.ts';
import { lstatIfPresent } from './files.ts';

/** The temporary file that is renamed to `path`. Its name is fixed, so teardown finds what a crash left. */
export const landingPath = (path: string): string =>
  join(dirname(path), `.wt-env-${digest(basename(path)).slice(0, 12)}.tmp`);

/**
 * The atomic writer: readers see the old content or the new. It replaces a link rather than write through it.
 * With the default `landing`, the caller must hold a lock. Without `mode`, the umask decides.
 */
export function landFile(
  path: string,
  data: string | Buffer,
  mode?: number,
  { flush = false, landing = landingPath(path) } = {},
): void {
  rmSync(landing, { force: true });
  try {
    writeFileSync(landing, data, { flag: 'wx', mode: mode === undefined ? 0o666 : 0o600, flush });
    if (mode !== undefined) chmodSync(landing, mode);
    renameSync(landing, path);
  } catch (error) {
    rmSync(landing, { force: true });
    throw error;
  }
}

/** `landFile` for a file that is the user's, or has no lock: it follows a link, and keeps the owner and the mode. */
export function writeAtomic(path: string, data: string | Buffer, mode?: number): void {
  const target = orNothing(() => realpathSync(path)) ?? path;
  const old = lstatIfPresent(target);
  landFile(target, data, mode ?? old?.mode, { landing: landingPath(target + randomUUID()) });
  if (old) orNothing(() => chownSync(target, old.uid, old.gid));
}
