import { startBackgroundJob } from '../../../system/background.ts';
import type { Install } from '../installs.ts';
import type { Checkouts } from './sources.ts';

export interface SpareJob {
  repositoryId: string;
  pool: string;
  install: Install;
  key: string;
  spares: number;
  /** Where to copy from, when the pool is to be filled and not just tidied. */
  fillFrom?: Checkouts;
}

export function startSpareJob(job: SpareJob): void {
  // The request is one argument, and Linux allows 128 kB; these two lists are not needed there.
  const install = { ...job.install, outputs: [], scripted: [] };
  startBackgroundJob({ job: 'spares', request: { ...job, install } });
}
