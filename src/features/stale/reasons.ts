import { basename, dirname, join, resolve } from 'node:path';
import type { Journal } from '../../journal/journal.ts';
import type { StaleReason } from '../../shared/reports.ts';
import { lstatIfPresent } from '../../system/files.ts';
import { digestOf, type Input, type Inputs, stampAt } from './inputs.ts';

/** Some managers save the manifest just after they have installed. npm writes its record last. */
const SAVE_DELAY_MS = 1000;

/** Whether the package manager has installed since the file changed, as after `npm install some-package`. */
function isInstalled({ path, record }: Input, { records }: Inputs, root: string): boolean {
  if (record === undefined || stampAt(join(root, record)) === records[record]) return false;
  const timeOf = (file: string): number => lstatIfPresent(join(root, file))?.mtimeMs ?? 0;
  const isAfterChange = (file: string, delay: number): boolean => timeOf(file) + delay >= timeOf(path);
  if (basename(record) !== '.package-lock.json') return isAfterChange(record, SAVE_DELAY_MS);
  // `--package-lock-only` writes into npm's record. An install makes that file anew, which shows on its folder.
  return isAfterChange(record, 0) && isAfterChange(dirname(record), 0);
}

/**
 * Why `up` has work in a worktree whose last `up` finished. It starts no process, and reads only the files
 * whose stamps have changed. `root` is where the worktree is now.
 */
export function staleReasons(journal: Journal, root: string): StaleReason[] {
  const inputs = journal.note('inputs');
  if (!inputs) return [];
  const hasChanged = (input: Input): boolean => {
    const path = resolve(root, input.path);
    if (stampAt(path) === input.stamp) return false;
    return digestOf(input.kind, path) !== input.digest && !isInstalled(input, inputs, root);
  };
  const reasons = new Map<StaleReason['kind'], string[]>();
  for (const { kind, path } of inputs.files.filter(hasChanged))
    reasons.set(kind, [...(reasons.get(kind) ?? []), path]);
  return [...reasons].map(([kind, files]) => ({ kind, files }));
}
