import { chmodSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { digest } from '../shared/digest.ts';

/** Readers see the old content or the new. Without `mode`, an existing file keeps its own. */
export function writeAtomic(path: string, data: string | Buffer, mode?: number): void {
  writeFileAtomic.sync(path, data, { mode, fsync: false });
}

/** Where a file is written before it lands. The name is fixed, so teardown finds what a crash left. */
export const landingPath = (path: string): string =>
  join(dirname(path), `.wt-env-${digest(basename(path)).slice(0, 12)}.tmp`);

/** Writes a file in one step, in place of a link rather than through it. One process at a time may. */
export function landFile(path: string, data: string | Buffer, mode: number, { flush = false } = {}): void {
  const landing = landingPath(path);
  rmSync(landing, { force: true });
  try {
    writeFileSync(landing, data, { flag: 'wx', mode: 0o600, flush });
    chmodSync(landing, mode);
    renameSync(landing, path);
  } catch (error) {
    rmSync(landing, { force: true });
    throw error;
  }
}
