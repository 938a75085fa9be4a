import { join } from 'node:path';
import type { Run } from '../../../journal/scheduler.ts';
import { lstatIfPresent } from '../../../system/files.ts';
import type { LinkDirectoryEffect } from '../../effect-types.ts';
import { planLink } from '../plan.ts';

/** The links that can be made. A link replaces nothing, and leads to nothing that is not there. */
export function chooseLinks(run: Run, paths: string[]): LinkDirectoryEffect[] {
  const { root, source } = run.journal.worktree;
  return paths
    .map((path) => planLink(path, source))
    .filter(({ key, path, target }) => {
      const existing = lstatIfPresent(join(root, path));
      const isTaken = existing && !(existing.isSymbolicLink() && run.journal.entries.has(key));
      const obstacle = isTaken
        ? 'the worktree has its own'
        : !lstatIfPresent(target) && 'the main checkout has none';
      if (obstacle) run.warnings.push({ kind: 'not-linked', subject: path, detail: obstacle });
      return !obstacle;
    });
}
