import { join } from 'node:path';
import { digest } from '../../shared/digest.ts';
import { orNothing } from '../../shared/or-nothing.ts';
import { isTest } from '../../shared/path-kinds.ts';
import { lstatIfPresent } from '../../system/files.ts';
import type { Round } from '../feature.ts';
import type { ScanFacts } from './facts.ts';
import { isScanned } from './look/file-kinds.ts';
import { scanFiles } from './look/read-file.ts';

/** From this many tracked files on, a search would show in the time of an idle `up`. */
const LARGE_REPOSITORY = 500;
/** Raise it when a release reads files differently, so that what journals have kept is not used. */
const READER_VERSION = 2;

function inReadingOrder(paths: string[]): string[] {
  // A file with a merge conflict is listed once for each side.
  const files = [...new Set(paths)].filter(isScanned);
  // Tests come last, so that their samples never use up the room.
  return [...files.filter((path) => !isTest(path)), ...files.filter(isTest)];
}

/** Reads the tracked files that may name a port or a database on this machine. */
export function lookAtTrackedFiles({ worktree: { root }, listings, journal, request }: Round): ScanFacts {
  const { tracked, search } = listings;
  const kept = request.dryRun ? undefined : journal.note('scan');
  const files =
    kept && search.files === kept.files ? kept.files : inReadingOrder(search.files ?? tracked.checkedOut);
  const present = files.flatMap((file) => {
    const stats = orNothing(() => lstatIfPresent(join(root, file)));
    // A link may lead out of the checkout.
    return stats?.isFile() ? { file, stats } : [];
  });
  if (!search.files || !search.index || tracked.checkedOut.length < LARGE_REPOSITORY)
    return scanFiles(root, present);

  const states = present.map(({ file, stats }) => [file, stats.size, stats.ctimeMs]);
  const stamp = digest(JSON.stringify([READER_VERSION, states]));
  const found = kept?.stamp === stamp ? kept.found : scanFiles(root, present);
  return { ...found, toKeep: { index: search.index, files, stamp, found } };
}
