import { readdirSync } from 'node:fs';
import { basename, join } from 'node:path';
import { lstatIfPresent } from '../../../system/files.ts';
import { matchPatterns } from '../../../system/git/match-patterns.ts';
import { isCopiedByDefault } from '../../env/file-names.ts';
import { VALUES_FILE } from '../../env/types.ts';

type SegmentTest = (name: string) => boolean;

export const WILDCARD = /[*?[\\]/;

export const matchesAtAnyDepth = (pattern: string): boolean =>
  /^\/?\*\*(?:\/|$)/.test(pattern) || !pattern.slice(0, -1).includes('/');

/**
 * Whether a pattern can match anything in a wholly ignored directory. As in Claude Code, a pattern that
 * may match at any depth enters only directories whose path holds its first name.
 */
export async function reachOf(patterns: string[]): Promise<(directory: string) => boolean> {
  const { default: picomatch } = await import('picomatch/posix.js');
  const options = { dot: true, nobrace: true, noextglob: true, nonegate: true, posix: true };
  const testFor = (segment: string): SegmentTest =>
    WILDCARD.test(segment) ? picomatch(segment, options) : (name) => name === segment;
  const tests = patterns
    .filter((pattern) => !pattern.startsWith('!'))
    .map((pattern): ((names: string[]) => boolean) => {
      const segments = pattern.split('/').filter(Boolean);
      const anyDepth = segments.indexOf('**');
      if (matchesAtAnyDepth(pattern)) {
        const first = testFor(segments.find((segment) => segment !== '**') ?? '*');
        return (names) => names.some((name) => first(name));
      }
      const fixed = segments.slice(0, anyDepth === -1 ? undefined : anyDepth).map(testFor);
      return (names) => names.every((name, depth) => fixed[depth]?.(name) ?? true);
    });
  return (directory) => {
    const names = directory.split('/');
    return tests.some((test) => test(names));
  };
}

export const CHECKOUT_MARKERS = new Set(['.git', '.hg', '.svn', '.wt-env']);

/**
 * The source's ignored files that belong in a worktree, each with the pattern that chose it.
 * `mayEnter` keeps the walk out of directories that another step provides.
 */
export async function findIncluded(
  source: string,
  ignored: string[],
  patterns: string[] | undefined,
  mayEnter: (directory: string) => boolean,
): Promise<Map<string, string>> {
  if (patterns === undefined) return new Map(ignored.filter(isCopiedByDefault).map((path) => [path, '']));
  const reaches = await reachOf(patterns);
  const candidates = new Set<string>();
  const visit = (path: string, isDirectory: boolean): void => {
    if (!isDirectory) candidates.add(path);
    if (!isDirectory || CHECKOUT_MARKERS.has(basename(path)) || !mayEnter(path) || !reaches(path)) return;
    const entries = readdirSync(join(source, path), { withFileTypes: true });
    if (entries.some(({ name }) => CHECKOUT_MARKERS.has(name))) return;
    for (const entry of entries) {
      if (entry.isDirectory() || entry.isFile() || entry.isSymbolicLink())
        visit(`${path}/${entry.name}`, entry.isDirectory());
    }
  };
  for (const entry of ignored) {
    visit(entry.replace(/\/$/, ''), lstatIfPresent(join(source, entry))?.isDirectory() ?? false);
  }
  return matchPatterns(
    patterns,
    [...candidates].filter((path) => basename(path) !== VALUES_FILE),
  );
}
