import { readlinkSync, type Stats } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { ancestorsOf, isInside } from '../../../shared/paths.ts';
import { entriesOf, lstatIfPresent, readBytes } from '../../../system/files.ts';
import { type Entry, findTouched, hasChanged, UNPACKING_MS } from './changed-files.ts';

/** What tells a person's changes to a worktree's packages from an install's. */
export interface Baseline {
  root: string;
  source: string;
  /** When wt-env's last install there ended, with the project's scripts. 0 when there was none. */
  installedAt: number;
}

/** The innermost package around a path, in the layouts of Node, Python and Bundler. */
const PACKAGE_PATTERNS = [
  /^(?:.*\/)?node_modules\/(?:@[^/]+\/)?[^/.][^/]*/,
  /^.*?\/site-packages\/[^/]+/,
  /^.*?\/\w*ruby\/[\d.+]+\/(?:bundler\/)?gems\/[^/]+/,
];

/** What tools write: caches, generated clients, links to programs, compiled Python. */
const GENERATED = /node_modules\/\.(?!pnpm\/|bun\/)|\/pestphp\/[^/]+\/\.temp\/|\/(__pycache__\/|\.DS_Store$)/;

/** A manager writes one of these as its run ends. */
const RECORD =
  /\/(\.package-lock\.json|\.modules\.yaml|\.yarn-(integrity|state\.yml)|\.bin|[^/]+\.dist-info\/RECORD|composer\/installed\.json|specifications)$/;

/** A manager writes a small file in one go, so one that was written again after a pause has been edited. */
const isRewritten = ({ birthtimeMs, mtimeMs, size, nlink }: Stats, installedAt: number): boolean =>
  birthtimeMs > installedAt &&
  size < 1e6 &&
  nlink === 1 &&
  mtimeMs - birthtimeMs > 750 &&
  mtimeMs - birthtimeMs < UNPACKING_MS;

/** `vendors` are Composer's directories, which may have any name. */
function packageOf(path: string, vendors: string[] = []): string | undefined {
  const known = PACKAGE_PATTERNS.map((pattern) => path.match(pattern)?.[0]).find(Boolean);
  const vendor = vendors.find((directory) => path.startsWith(`${directory}/`));
  if (known || !vendor) return known;
  const name = path.slice(vendor.length).match(/^\/(?!bundle\/|bin\/|composer\/[^/]+$)[^/]+\/[^/]+/)?.[0];
  return name && vendor + name;
}

/** The later of the folder's birth and its oldest file's: Yarn reuses old folders, and pnpm links old files. */
function unpackedAt(path: string): number {
  const stats = lstatIfPresent(path);
  const births = (stats?.isDirectory() ? entriesOf(path) : [])
    .filter((entry) => entry.isFile())
    .map(({ name }) => lstatIfPresent(join(path, name))?.birthtimeMs ?? 0);
  return Math.max(stats?.birthtimeMs ?? 0, births.length > 0 ? Math.min(...births) : 0);
}

/** Managers link into a `node_modules`. A link out of the checkout counts as an edit, even if `npm link` made it. */
function isLinkedByHand(base: string, path: string, root: string, isAfterInstall: boolean): boolean {
  const target = resolve(root, dirname(path), readlinkSync(join(base, path)));
  if (isInside(root, target)) return isAfterInstall && !target.includes('/node_modules/');
  return isAfterInstall || (packageOf(path) === path && !target.includes('/node_modules/'));
}

function isAlsoIn(source: string, base: string, { path, stats }: Entry): boolean {
  const [ours, theirs] = [join(base, path), join(source, path)];
  const other = lstatIfPresent(theirs);
  if (other?.size !== stats.size || other.isSymbolicLink() !== stats.isSymbolicLink()) return false;
  if (stats.isSymbolicLink()) return readlinkSync(ours) === readlinkSync(theirs);
  const bytes = readBytes(theirs);
  return bytes !== undefined && readBytes(ours)?.equals(bytes) === true;
}

/**
 * The packages in `directories` that somebody edited, linked or cloned there, unless the source has the same
 * files. `base` is where the directories lie now.
 */
export async function findEdits(base: string, directories: string[], baseline: Baseline): Promise<string[]> {
  const { root, source, installedAt } = baseline;
  const touched = (await findTouched(base, directories, installedAt)).filter(({ stats }) =>
    hasChanged(stats, installedAt, true),
  );
  const lastRun = touched
    .filter(({ path }) => RECORD.test(path))
    .reduce((latest, { stats }) => Math.max(latest, stats.ctimeMs), 0);
  const vendors = directories.filter(
    (path) => basename(path) === 'vendor' || lstatIfPresent(join(base, path, 'composer/installed.json')),
  );
  const cutoffs = new Map<string, number>();
  const cutoffOf = (name: string): number => {
    const born = unpackedAt(join(base, name));
    const isFromUsersRun = born > installedAt && born <= lastRun;
    return isFromUsersRun ? Math.min(lastRun, born + UNPACKING_MS) : installedAt;
  };
  const edited = new Set<string>();
  for (const entry of touched) {
    const { path, stats } = entry;
    const name = packageOf(path, vendors);
    if (!name || edited.has(name) || GENERATED.test(path)) continue;
    if (!stats.isFile() && !stats.isSymbolicLink()) continue;
    const cutoff = cutoffs.get(name) ?? cutoffOf(name);
    cutoffs.set(name, cutoff);
    const isByHand = stats.isFile()
      ? hasChanged(stats, cutoff, true) || isRewritten(stats, installedAt) || path.includes('/.git/')
      : isLinkedByHand(base, path, root, hasChanged(stats, cutoff, true));
    if (isByHand && !isAlsoIn(source, base, entry)) edited.add(name);
  }
  return [...edited].filter((name) => !ancestorsOf(name).some((above) => edited.has(above))).sort();
}
