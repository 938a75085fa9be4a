import { join } from 'node:path';
import { orNothing } from '../../shared/or-nothing.ts';
import { lstatIfPresent, readBytes } from '../../system/files.ts';
import type { Round } from '../feature.ts';
import type { ScanFacts } from './facts.ts';
import { MAX_FILE_BYTES, MAX_LINE_LENGTH, MOST_PLACES } from './limits.ts';
import { findAddresses } from './look/addresses.ts';
import { isScanned, isTest, languageOf } from './look/file-kinds.ts';
import { findListens } from './look/listens.ts';
import { CLUES } from './look/search.ts';
import { withoutComments } from './look/source-text.ts';

/** From this many tracked files on, a search would be most of an idle `up`. */
const LARGE_REPOSITORY = 2000;

/** In a comment, it agrees to the addresses on its line. On a line of its own, to those on the next. */
const AGREED = /wt-env:\s*shared/;
const AGREED_BELOW = /^\W*wt-env:\s*shared/;

const hasClue = (text: string): boolean => CLUES.some((clue) => text.includes(clue));

/** Adds what one file says to `facts`. */
export function scanText(text: string, file: string, facts: ScanFacts): void {
  const lines = text.split(/\r\n?|\n/);
  if (lines.some((line) => line.length > MAX_LINE_LENGTH && hasClue(line)))
    facts.cuts.push({ file, limit: 'line-length' });
  const language = languageOf(file, text);
  const code = withoutComments(lines, file, language);
  if (language === 'javascript' && !isTest(file))
    facts.listens.push(...findListens(code, file).slice(0, MOST_PLACES));

  const room = MOST_PLACES - facts.addresses.length;
  const found = findAddresses(code, file, language, room + 1);
  if (found.length > room) facts.cuts.push({ file, limit: 'places' });
  const isAgreed = (line: number): boolean =>
    AGREED.test(lines[line - 1] ?? '') || AGREED_BELOW.test(lines[line - 2] ?? '');
  facts.addresses.push(...found.slice(0, room).filter(({ line }) => !isAgreed(line)));
}

/** Reads the tracked files that may name a port or a database on this machine. */
export function lookAtTrackedFiles({ worktree, listings }: Round): ScanFacts {
  const { tracked, search } = listings;
  // A file with a merge conflict is listed once for each side.
  const files = [...new Set(search.files ?? tracked.checkedOut)].filter(isScanned);
  const facts: ScanFacts = { listens: [], addresses: [], cuts: [] };
  if (search.files && search.index && tracked.checkedOut.length >= LARGE_REPOSITORY)
    facts.search = { index: search.index, files };

  // Tests come last, so that their samples never use up the room.
  for (const file of [...files.filter((path) => !isTest(path)), ...files.filter(isTest)]) {
    if (facts.cuts.at(-1)?.limit === 'places') break;
    const path = join(worktree.root, file);
    // A link may lead out of the checkout, and an unreadable file is no reason to stop `up`.
    const stats = orNothing(() => lstatIfPresent(path));
    if (!stats?.isFile()) continue;
    if (stats.size > MAX_FILE_BYTES) {
      facts.cuts.push({ file, limit: 'file-size' });
      continue;
    }
    const text = new TextDecoder().decode(orNothing(() => readBytes(path)));
    if (hasClue(text) && !text.includes('\0')) scanText(text, file, facts);
  }
  return facts;
}
