import { cpSync, lstatSync, rmSync, writeFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { EXACT_COPY, listIfPresent, readJson } from '../../../system/files.ts';
import { keepRecoverable } from '../../../system/recoverable.ts';
import { withScratch } from '../../../system/scratch.ts';
import { statePath, withPrivateParent } from '../../../system/state.ts';
import type { Notice } from '../../notices.ts';
import { type Baseline, findEdits } from './edits.ts';
import { discard, takeEntry } from './pool.ts';

const MOST_NAMED = 10;

/**
 * Moves the edited packages in `directories` to the recoverable files, and gives the notices that name them.
 * With `copy` they also stay where they are.
 */
export async function setEditsAside(
  base: string,
  directories: string[],
  baseline: Baseline,
  copy = false,
): Promise<Notice[]> {
  // What cannot be read may hold anything.
  const paths = await findEdits(base, directories, baseline).catch(() => directories);
  if (paths.length === 0) return [];
  const keep = (from: string): string =>
    keepRecoverable(from, paths, `${basename(baseline.root)}-packages`, () => {});
  const keepCopies = async (scratch: string): Promise<string> => {
    // A cloned repository may hold the socket of git's file monitor, which cannot be copied.
    const filter = (path: string): boolean => !lstatSync(path).isSocket();
    for (const path of paths) cpSync(join(base, path), join(scratch, path), { ...EXACT_COPY, filter });
    return keep(scratch);
  };
  const detail = copy ? await withScratch(keepCopies) : keep(base);
  const others = paths.length - MOST_NAMED;
  return [...paths.slice(0, MOST_NAMED), ...(others > 0 ? [`A further ${others} packages`] : [])].map(
    (subject) => ({ kind: 'set-aside', subject, detail }),
  );
}

/** A search for edits that `rm` has left to whoever next uses or deletes a pool entry. */
interface DeferredSearch extends Baseline {
  repositoryId: string;
  directories: string[];
}

const SEARCH_FILE = 'edits.json';

export function deferSearch(entry: string, search: DeferredSearch): void {
  writeFileSync(join(entry, SEARCH_FILE), JSON.stringify(search));
}

/** Runs a taken entry's deferred search, if it has one. A tree that was verified as unchanged needs none. */
export async function finishSearch(entry: string, isUnchanged = false): Promise<void> {
  const search = isUnchanged ? undefined : readJson<DeferredSearch>(join(entry, SEARCH_FILE));
  const present = search?.directories.filter((path) => listIfPresent(join(entry, path)).length > 0) ?? [];
  const notices = search ? await setEditsAside(entry, present, search) : [];
  if (search && notices.length > 0) {
    const file = withPrivateParent(statePath('unreported', `${search.repositoryId}.${basename(entry)}`));
    const name = basename(search.root);
    const named = notices.map((notice) => ({ ...notice, subject: `${notice.subject} of ${name}` }));
    writeFileSync(file, JSON.stringify(named));
  }
  rmSync(join(entry, SEARCH_FILE), { force: true });
}

/** Deletes a pool entry that may still hold a removed worktree's edits. */
export async function discardAfterSearch(entry: string): Promise<void> {
  const work = takeEntry(entry);
  if (!work) return;
  await finishSearch(work);
  discard(work);
}

/** What deferred searches in a repository have set aside. Each notice is given once. */
export function takeUnreported(repositoryId: string): Notice[] {
  return listIfPresent(statePath('unreported'))
    .filter((name) => name.startsWith(`${repositoryId}.`))
    .flatMap((name) => {
      const notices = readJson<Notice[]>(statePath('unreported', name));
      if (notices) rmSync(statePath('unreported', name), { force: true });
      return notices ?? [];
    });
}
