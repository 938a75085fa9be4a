import { join } from 'node:path';
import { lstatIfPresent } from '../../../system/files.ts';
import { filesContaining } from '../../../system/git/files.ts';
import { linkedGitDir } from '../../../system/git/worktrees.ts';
import type { Vcs } from '../../../system/working-copy.ts';
import { NEVER_READ } from './file-kinds.ts';

/** A file that has none of these has nothing for the scan. */
export const CLUES = ['localhost', '127.0.0.1', '0.0.0.0:', '[::1]', '.listen(', 'serve('];

/** The files that had a clue when git's index was as `index` describes it. */
export interface KeptSearch {
  index: string;
  files: string[];
}

/** `files` is absent when git cannot say, so that each tracked file must be read. */
export type Search = Partial<KeptSearch>;

/** Changes whenever git writes the index: on `add`, `commit`, `switch`, `pull` and the like. */
function indexStamp(root: string): string | undefined {
  const stats = lstatIfPresent(join(linkedGitDir(root) ?? join(root, '.git'), 'index'));
  return stats && `${stats.ino} ${stats.size} ${stats.mtimeMs}`;
}

/** Finds the tracked files that have a clue, unless `kept` still holds. */
export async function searchForClues(
  { root, vcs }: { root: string; vcs: Vcs },
  kept: KeptSearch | undefined,
): Promise<Search> {
  if (vcs !== 'git') return {};
  const index = indexStamp(root);
  return kept && kept.index === index
    ? kept
    : { index, files: await filesContaining(root, CLUES, NEVER_READ) };
}
