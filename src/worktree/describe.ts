import { basename, dirname } from 'node:path';
import type { Journal } from '../journal/journal.ts';
import { isReady, type Summary } from '../journal/notes.ts';
import type { WorktreeInfo, WorktreeState } from '../shared/reports.ts';

/** Some hosts name every worktree's directory after the repository, inside a directory of its own. */
export function nameOf(root: string, source: string | undefined): string {
  const folder = `${source}.worktrees/`;
  if (root.startsWith(folder)) return root.slice(folder.length);
  return source !== undefined && basename(root) === basename(source)
    ? basename(dirname(root))
    : basename(root);
}

/** `standing` is the state itself, or the journal that tells it. */
export function describeWorktree(
  { name, root }: { name: string; root: string },
  branch: string | undefined,
  summary: Summary | undefined,
  standing: WorktreeState | Journal,
): WorktreeInfo {
  const { ports = {}, urls = [], databases = {}, composeProject = null, shared = [] } = summary ?? {};
  const state = typeof standing === 'string' ? standing : isReady(standing) ? 'ready' : 'partial';
  const subjects = [...new Set(shared.map(({ subject }) => subject))];
  return {
    name,
    path: root,
    branch: branch ?? null,
    state,
    ports,
    urls,
    databases,
    composeProject,
    shared: subjects,
  };
}
