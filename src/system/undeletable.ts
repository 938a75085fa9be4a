import { constants, readdirSync } from 'node:fs';
import { join } from 'node:path';
import { WtEnvError } from '../shared/errors.ts';
import { shellQuote } from '../shared/shell-quote.ts';
import { lstatIfPresent, permits } from './files.ts';

/** The outermost directories under `path` that are another user's, and whose files this user cannot delete. */
function findUndeletable(path: string): string[] {
  const stats = lstatIfPresent(path);
  if (!stats?.isDirectory() || process.getuid?.() === 0) return [];
  const isOthers = stats.uid !== process.getuid?.();
  if (!permits(path, constants.R_OK | constants.X_OK)) return isOthers ? [path] : [];
  const entries = readdirSync(path, { withFileTypes: true });
  if (isOthers && entries.length > 0 && !permits(path, constants.W_OK)) return [path];
  return entries
    .filter((entry) => entry.isDirectory())
    .flatMap(({ name }) => findUndeletable(join(path, name)));
}

export function refuseUndeletable(directories: string[]): void {
  const stuck = directories.flatMap(findUndeletable);
  if (stuck.length === 0) return;
  throw new WtEnvError(`A container left files that you cannot delete, in ${stuck.slice(0, 5).join(', ')}.`, {
    hint: `Run \`sudo rm -r ${stuck.slice(0, 5).map(shellQuote).join(' ')}\`, then run the command again.`,
  });
}
