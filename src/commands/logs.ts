import { followLog, logPath, readLog } from '../features/started/log.ts';
import { isAppRunning } from '../features/started/record.ts';
import { UsageError } from '../shared/errors.ts';
import type { LogsReport } from '../shared/start-reports.ts';
import { lstatIfPresent } from '../system/files.ts';
import type { NamedOptions } from '../worktree/options.ts';
import { openPlace } from './start/place.ts';

export interface LogsOptions extends NamedOptions {
  /** Only this many lines, from the end. */
  lines?: number | undefined;
  /** Receives the lines, and then new ones until the app ends or `signal` aborts. The report then has none. */
  follow?: ((lines: string[]) => void) | undefined;
}

/** The output of the last `start`. */
export async function logs({
  lines: count = Infinity,
  follow,
  ...options
}: LogsOptions = {}): Promise<LogsReport> {
  if (!(count >= 0 && Math.floor(count) === count))
    throw new UsageError('--lines takes a whole number.', { hint: 'For example: wt-env logs --lines 50' });
  const { place, name } = await openPlace(options);
  const { id, root: path } = place;
  if (follow) await followLog(id, count, follow, options.signal);
  const log = lstatIfPresent(logPath(id)) ? logPath(id) : null;
  return {
    version: 1,
    name,
    path,
    running: await isAppRunning(id),
    log,
    lines: follow ? [] : readLog(id, count),
  };
}
