import { platform } from '../../system/platform.ts';
import { listOwned } from '../../system/processes/owned.ts';
import { startOwner } from './record.ts';

const SAMPLE_MS = 1000;
/** Processor time that counts as work. A program that only waits takes far longer than a few seconds to use it. */
const WORK_MS = 150;

/** Gives a function that tells for how many milliseconds the started commands have done no work, such as compiling. */
export function idleClock(id: string): () => Promise<number> {
  let before = new Map<number, number>();
  let [sampledAt, workedAt, used] = [0, Date.now(), 0];
  return async () => {
    if (Date.now() - sampledAt >= SAMPLE_MS) {
      const now = await platform.cpuTimes((await listOwned(startOwner(id))).map(({ pid }) => pid));
      for (const [pid, time] of now) used += Math.max(0, time - (before.get(pid) ?? 0));
      [before, sampledAt] = [now, Date.now()];
      if (used >= WORK_MS) [workedAt, used] = [sampledAt, 0];
    }
    return Math.max(0, sampledAt - workedAt);
  };
}
