import type { TrackedOfNote } from '../features/sort-tracked.ts';
import { sortTracked } from '../features/sort-tracked.ts';
import type { TrackedFiles } from '../system/git/files.ts';
import { surveyTunnels, type TunnelSurvey } from '../system/tunnels.ts';
import { type Vcs, WORKING_COPIES } from '../system/working-copy.ts';

interface Place {
  root: string;
  vcs: Vcs;
}

/** What `up` asks of other programs that does not depend on the worktree, and so need not wait for its checkout. */
export interface Surroundings extends TunnelSurvey {
  ignoredInSource: string[];
}

export interface Listings extends Surroundings {
  tracked: TrackedFiles;
  ignoredHere: string[];
  projectFiles: TrackedOfNote;
}

export async function listSurroundings({ root, vcs }: Place): Promise<Surroundings> {
  const [ignoredInSource, tunnels] = await Promise.all([WORKING_COPIES[vcs].ignored(root), surveyTunnels()]);
  return { ignoredInSource, ...tunnels };
}

export async function listFiles(
  { root, vcs }: Place,
  source: Place,
  known?: Surroundings,
): Promise<Listings> {
  const [tracked, ignoredHere, surroundings] = await Promise.all([
    WORKING_COPIES[vcs].tracked(root),
    WORKING_COPIES[vcs].ignored(root),
    known ?? listSurroundings(source),
  ]);
  return { tracked, ignoredHere, projectFiles: sortTracked(tracked.checkedOut), ...surroundings };
}
