import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { listIfPresent, lstatIfPresent } from './files.ts';
import { isAlive } from './processes/table.ts';

/** Gives `work` a private temporary directory. */
export async function withScratch<T>(work: (directory: string) => Promise<T>): Promise<T> {
  const directory = mkdtempSync(join(tmpdir(), `wt-env-scratch-${process.pid}-`));
  try {
    return await work(directory);
  } finally {
    rmSync(directory, { recursive: true, force: true });
  }
}

/** Removes those of killed commands, which may hold a copy of an env file. */
export function sweepScratch(): void {
  for (const name of listIfPresent(tmpdir())) {
    const pid = name.match(/^wt-env-scratch-(\d+)-\w{6}$/)?.[1];
    const path = join(tmpdir(), name);
    if (pid && lstatIfPresent(path)?.uid === process.getuid?.() && !isAlive(Number(pid)))
      rmSync(path, { recursive: true, force: true });
  }
}
