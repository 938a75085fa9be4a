import { basename, dirname } from 'node:path';
import { staleReasons } from '../features/stale/reasons.ts';
import type { Journal } from '../journal/journal.ts';
import { isReady, type Summary } from '../journal/notes.ts';
import type { Resources, WorktreeInfo, WorktreeState } from '../shared/reports.ts';

/** A worktree's name, from its path. Some hosts use `NAME/REPOSITORY`, where the parent directory is the name. */
export function nameOf(root: string, source: string | undefined): string {
  const folder = `${source}.worktrees/`;
  if (root.startsWith(folder)) return root.slice(folder.length);
  return source !== undefined && basename(root) === basename(source)
    ? basename(dirname(root))
    : basename(root);
}

function stateOf(journal: Journal, root: string): Pick<WorktreeInfo, 'state' | 'stale'> {
  if (!isReady(journal)) return { state: 'partial' };
  const stale = staleReasons(journal, root);
  return stale.length > 0 ? { state: 'stale', stale } : { state: 'ready' };
}

/** A worktree as reports show it. */
export function describeWorktree(
  { name, root }: { name: string; root: string },
  branch: string | undefined,
  summary: Summary | undefined,
  stateOrJournal: WorktreeState | Journal,
): WorktreeInfo {
  const { ports = {}, urls = [], databases = {}, composeProject = null, shared = [] } = summary ?? {};
  const state =
    typeof stateOrJournal === 'string' ? { state: stateOrJournal } : stateOf(stateOrJournal, root);
  const subjects = [...new Set(shared.map(({ subject }) => subject))];
  const resources: Resources = { ports, urls, databases, composeProject, shared: subjects };
  return { name, path: root, branch: branch ?? null, ...state, ...resources };
}
