import type { Journal } from '../../../journal/journal.ts';
import { asWtEnvError } from '../../../shared/errors.ts';
import type { ReportedNotice } from '../../../shared/notices.ts';
import { listListeners } from '../../../system/listeners.ts';
import { isRunning, placeOf, readRecipe } from './place.ts';

/**
 * Starts the worktree's Redis servers again, after a reboot or a crash. Gives false if that takes an `up`: a
 * server's folder is lost, or a Redis has started on a port that the project takes by default.
 */
export async function reviveRedis(
  journal: Journal,
  onNotice?: (notice: ReportedNotice) => void,
): Promise<boolean> {
  const { id } = journal.worktree;
  for (const effect of journal.effectsOf('redis-server').filter((one) => journal.resultOf(one))) {
    const place = placeOf(effect, id);
    const recipe = readRecipe(place);
    if (!recipe) return false;
    if (await isRunning(place, recipe)) continue;
    try {
      await (await import('./server.ts')).restart(effect, id);
    } catch (error) {
      const detail = asWtEnvError(error).message;
      onNotice?.({ kind: 'redis-stopped', subject: effect.label, detail, command: 'wt-env up' });
    }
  }
  const dormant = journal.note('values')?.dormantRedis ?? [];
  return dormant.length === 0 || !(await listListeners([])).some(({ port }) => dormant.includes(port));
}
