import { isAbsolute, join, relative, resolve } from 'node:path';
import { isWithin } from '../../../shared/paths.ts';
import type { Setting } from '../../env/plan/view.ts';
import type { DatabaseReference } from './reference.ts';

export interface SqlitePlaces {
  root: string;
  source: string;
  /** Root-relative directories against which Prisma resolves `file:` URLs. */
  prismaDirectories: string[];
  isFile(path: string): boolean;
}

const SQLITE_URL = /^(?:jdbc:)?(file|sqlite3?(?:\+\w+)?|libsql(?!:\/\/[^/])):(\/{0,4})([^?]*)/;
const SQLITE_ENDING = /\.(?:db|db3|sqlite|sqlite3)$/;

/** The file that a value names, where it starts in the value, and its other possible reading. */
function pathsIn({ name, value }: Setting, isSqliteFamily: boolean): { path: string; start: number }[] {
  const [whole, scheme, slashes = '', rest = ''] = value.match(SQLITE_URL) ?? [];
  if (whole === undefined) {
    const isPath =
      isSqliteFamily ||
      (SQLITE_ENDING.test(value) && !/:\/\/|\s-/.test(value) && /DB|DATABASE|SQLITE/.test(name));
    return isPath ? [{ path: value, start: 0 }] : [];
  }
  if (scheme === 'file' && !SQLITE_ENDING.test(rest) && !/DB|DATABASE|SQL/.test(name)) return [];
  const start = whole.length - rest.length;
  const asRelative = { path: rest, start };
  const asAbsolute = { path: `/${rest}`, start: start - 1 };
  // `sqlite:///a/b` is relative to SQLAlchemy and Django, and absolute to most others.
  if (slashes.length === 3 && scheme?.startsWith('sqlite')) return [asRelative, asAbsolute];
  return [slashes.length % 2 === 0 && slashes.length < 4 ? asRelative : asAbsolute];
}

export function referenceToSqlite(
  setting: Setting,
  isSqliteFamily: boolean,
  { root, source, prismaDirectories, isFile }: SqlitePlaces,
): DatabaseReference | undefined {
  const { directory } = setting.file;
  const nearSchemas = prismaDirectories.filter((schema) => directory === '.' || isWithin(directory, schema));
  const bases = [
    ...(setting.value.startsWith('file:') ? nearSchemas : []),
    directory,
    '.',
    join(directory, 'instance'),
  ];
  // `$PWD` stands for the worktree, and the file to clone is at the same place in the main checkout.
  const isFromPwd = setting.pieces.some(({ reference }) => reference === 'PWD');
  const inSource = (path: string): string =>
    isFromPwd && isWithin(root, path) ? relative(root, path) : path;
  const readings = pathsIn(setting, isSqliteFamily)
    .filter(({ path }) => path !== '' && !path.includes(':memory:') && !path.includes('%kernel'))
    .filter(({ path }) => !isFromPwd || isAbsolute(path))
    .flatMap((reading) =>
      (isFromPwd ? ['.'] : bases).map((base) => ({
        ...reading,
        file: resolve(source, base, inSource(reading.path)),
      })),
    );
  const reading = readings.find(({ file }) => isFile(file)) ?? readings[0];
  if (reading === undefined || isWithin(root, reading.file)) return undefined;
  const { path, start, file } = reading;
  const followsTheCheckout = (isFromPwd || !isAbsolute(path)) && isWithin(source, file);
  return {
    address: { engine: 'sqlite', host: '', port: 0, name: file, options: {} },
    rename: (name) => (followsTheCheckout ? [] : [{ start, end: start + path.length, text: name }]),
  };
}

/** Inside the checkout a file keeps its place; elsewhere the copy lies beside the original. */
export function privateSqlitePath(file: string, slug: string, { root, source }: SqlitePlaces): string {
  if (isWithin(source, file)) return join(root, relative(source, file));
  return file.replace(/(\.[^./]+)?$/, (ending) => `_${slug}${ending}`);
}
