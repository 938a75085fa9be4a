import { dirname, join } from 'node:path';
import { digest } from '../../../shared/digest.ts';
import { orNothing } from '../../../shared/or-nothing.ts';
import { NOT_THE_APP } from '../../../shared/path-kinds.ts';
import { entriesOf, readBytes } from '../../../system/files.ts';
import { stampAt } from '../../stale/inputs.ts';

/** A folder of migrations as `up` saw it. Part of the journal's format. */
export interface MigrationFolder {
  path: string;
  /** The last few migrations, which are the ones that get edited. */
  latest: string[];
  /** Of the folder and of those. Git makes a file anew when it changes it, which shows on the folder. */
  stamp: string;
  /** Of all their names and contents, where `setup` depends on that. Empty for a folder that has none. */
  digest?: string | undefined;
}

const LATEST = 10;
const FOLDER =
  /^(.*?(?:^|\/)(?:(?:alembic|migrations)\/versions|db\/(?:\w+_)?migrate|db\/migration|[Mm]igrations))\//;
const DRIZZLE_FOLDER = /^(.*?(?:^|\/)drizzle)\/(?:[^/]+\/)?[^/]+\.sql$|^(.+)\/meta\/_journal\.json$/;
const MIGRATION = /\.(?:sql|rb|py|php|exs|[cm]?[jt]s|java|kt|go|cs)$/;
const NO_MIGRATION =
  /(?:^|\/)(?:\.|__init__\.py$|index\.\w+$|env\.py$)|\.(?:d|test|spec)\.\w+$|Snapshot\.cs$/;
const NOT_RUN = /(?:^|\/)(?:_*tests?_*|spec|docs?)\//;

/** These are watched even while they are absent, since a rebase may bring a project's first migration. */
const USUAL_FOLDERS = [
  'migrations',
  'db/migrate',
  'db/migrations',
  'database/migrations',
  'prisma/migrations',
];

export function findMigrationFolders(tracked: string[]): string[] {
  const folders = new Set(USUAL_FOLDERS);
  for (const path of tracked) {
    if (!/igrat|alembic|drizzle|_journal/.test(path)) continue;
    const folder = (path.match(FOLDER) ?? path.match(DRIZZLE_FOLDER))?.slice(1).find(Boolean);
    if (folder && !NOT_THE_APP.test(`${folder}/`) && !NOT_RUN.test(`${folder}/`)) folders.add(folder);
  }
  return [...folders].filter((folder) => !folders.has(`${folder}/versions`));
}

/** The migrations in a folder, committed or not, and in its subfolders, where Prisma has them. Oldest first. */
export function migrationsIn(folder: string): string[] {
  const list = (directory: string) => orNothing(() => entriesOf(join(folder, directory))) ?? [];
  const byNumber = (name: string): string => name.replace(/\d+/g, (digits) => digits.padStart(20, '0'));
  return list('.')
    .flatMap((entry) =>
      entry.isDirectory() ? list(entry.name).map(({ name }) => `${entry.name}/${name}`) : entry.name,
    )
    .filter((name) => MIGRATION.test(name) && !NO_MIGRATION.test(name))
    .map((name) => [byNumber(name), name] as const)
    .sort(([a], [b]) => (a < b ? -1 : 1))
    .map(([, name]) => name);
}

export function stampOfFolder(
  root: string,
  { path, latest }: Pick<MigrationFolder, 'path' | 'latest'>,
): string {
  const places = new Set(['.', ...latest, ...latest.map(dirname)]);
  return digest([...places].map((place) => stampAt(join(root, path, place))).join());
}

export function digestOfFolder(folder: string): string {
  const contents = migrationsIn(folder).map((name) => [
    name,
    digest(orNothing(() => readBytes(join(folder, name))) ?? ''),
  ]);
  return contents.length > 0 ? digest(JSON.stringify(contents)) : '';
}

/** A folder is read only if it has changed since `earlier`. */
export function readFolder(
  root: string,
  path: string,
  earlier: MigrationFolder[],
  needsDigest: boolean,
): MigrationFolder {
  const known = earlier.find((folder) => folder.path === path);
  if (known && (known.digest !== undefined) === needsDigest && stampOfFolder(root, known) === known.stamp)
    return known;
  const latest = migrationsIn(join(root, path)).slice(-LATEST);
  const stamp = stampOfFolder(root, { path, latest });
  return { path, latest, stamp, digest: needsDigest ? digestOfFolder(join(root, path)) : undefined };
}

export const digestOfAll = (folders: MigrationFolder[]): string =>
  digest(
    JSON.stringify(folders.flatMap((folder) => (folder.digest ? [[folder.path, folder.digest]] : [])).sort()),
  );
