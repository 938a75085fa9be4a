import {
  chmodSync,
  lstatSync,
  mkdirSync,
  renameSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, extname, join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { AGAIN, errorCode } from '../../../shared/errors.ts';
import { ancestorsOf, isInside } from '../../../shared/paths.ts';
import { linkedAncestor } from '../../../system/containment.ts';
import {
  listIfPresent,
  lstatIfPresent,
  readText,
  removeEmptyDirectories,
  unlessMissing,
} from '../../../system/files.ts';
import { writeAtomic } from '../../../system/landing.ts';
import { keepRecoverable } from '../../../system/recoverable.ts';
import { statePath, withPrivateParent } from '../../../system/state.ts';
import {
  type Content,
  type Copy,
  type CopyState,
  type Driver,
  LOCK_WAIT_SECONDS,
  type Namesake,
  type Session,
  stagingName,
} from './driver.ts';
import { namesakesAmong } from './namesakes.ts';
import { freeAt, withRoom } from './space.ts';

const COMPANIONS = ['-wal', '-shm', '-journal'];
/** Some filesystems keep times to two seconds, and a write must not leave the time as it was. */
const BACKDATE_MS = 2000;

/** The database goes first: without its log it would look whole. */
function removeDatabase(path: string): void {
  for (const suffix of ['', ...COMPANIONS]) rmSync(path + suffix, { force: true });
}

/** Changes when the file is written or replaced. */
function stampOf(path: string): string {
  const { ino, size, mtimeNs } = lstatSync(path, { bigint: true });
  return `${ino}:${size}:${mtimeNs}`;
}

/** Unlike a copy of the file, `VACUUM INTO` reads one transaction's view, the write-ahead log included. */
export async function snapshotSqlite(path: string, target: string): Promise<void> {
  const { default: Database } = await import('libsql');
  // Only a connection that may write would fold the log into the source as it closes.
  const source = new Database(`${pathToFileURL(path)}?mode=ro`);
  try {
    source.exec(`pragma busy_timeout = ${LOCK_WAIT_SECONDS * 1000}`);
    source.exec(`vacuum into '${target.replaceAll("'", "''")}'`);
    if (source.prepare('pragma journal_mode').pluck().all()[0] !== 'wal') return;
    const made = new Database(target);
    made.exec('pragma journal_mode = wal');
    made.close();
  } finally {
    source.close();
  }
}

/**
 * Every field of a SQLite file is the app's to use, and ORMs reset one by deleting it. So the mark is a file of
 * ours that records the path. It holds the number of directories that we made on the way there, and the copy's stamp.
 */
class SqliteSession implements Session {
  private readonly isInWorktree: boolean;
  private readonly mark: string;
  private readonly staging: string;

  constructor(private readonly copy: Copy) {
    const { root, adminDir } = copy.worktree;
    this.isInWorktree = isInside(root, copy.name);
    // By its relative path, a file in the worktree is still known after a move.
    const name = this.isInWorktree ? relative(root, copy.name) : copy.name;
    const token = stagingName({ ...copy, name });
    this.mark = this.isInWorktree ? join(adminDir, 'sqlite', token) : statePath('sqlite', token);
    this.staging = join(dirname(copy.name), `.${token}`);
  }

  async state(): Promise<CopyState> {
    const file = lstatIfPresent(this.copy.name);
    const isMarked = lstatIfPresent(this.mark) !== undefined;
    if (file?.isSymbolicLink() || this.leavesWorktree()) return 'linked';
    if (!file) return isMarked ? 'partial' : 'absent';
    if (isMarked) return 'whole';
    return this.isInWorktree ? 'local' : 'unmarked';
  }

  async clearLeftovers(): Promise<void> {
    removeDatabase(this.staging);
  }

  async sourceExists(): Promise<boolean> {
    return unlessMissing(() => statSync(this.copy.source.name)) !== undefined;
  }

  async fill(content: Content): Promise<void> {
    const { name, source } = this.copy;
    const missing = ancestorsOf(name).filter((directory) => !lstatIfPresent(directory));
    if (!lstatIfPresent(this.mark)) writeAtomic(withPrivateParent(this.mark), String(missing.length));
    mkdirSync(dirname(name), { recursive: true });
    // An empty file is an empty database, and the only kind that `VACUUM INTO` will write to.
    writeFileSync(this.staging, '', { mode: 0o600 });
    if (content === 'clone') {
      const needed = statSync(source.name).size + (lstatIfPresent(`${source.name}-wal`)?.size ?? 0);
      await withRoom(
        this.copy,
        needed,
        () => freeAt(dirname(name)),
        () => snapshotSqlite(source.name, this.staging),
      );
    }
    chmodSync(this.staging, unlessMissing(() => statSync(source.name).mode) ?? 0o644);
    const earlier = new Date(Date.now() - BACKDATE_MS);
    utimesSync(this.staging, earlier, earlier);
    const { directories, stamp } = this.readMark();
    this.discard(name, stamp);
    writeAtomic(this.mark, `${directories} ${stampOf(this.staging)}`);
    renameSync(this.staging, name);
    removeDatabase(this.staging);
  }

  async drop(): Promise<void> {
    const { name } = this.copy;
    const { directories, stamp } = this.readMark();
    this.discard(name, stamp);
    const ancestors = ancestorsOf(name);
    removeEmptyDirectories(ancestors.slice(ancestors.length - directories));
    rmSync(this.mark, { force: true });
  }

  /** Only a file outside the worktree has a random name. Those inside go when the worktree does. */
  async namesakes(): Promise<Namesake[]> {
    const { name } = this.copy;
    if (this.isInWorktree) return [];
    const files = listIfPresent(dirname(name))
      .filter((file) => !COMPANIONS.some((suffix) => file.endsWith(suffix)))
      .map((file) => join(dirname(name), file));
    // Rails adds its number after the extension, and Django before it, with a second dot.
    const stemOf = (path: string): string => basename(path).replace('..', '.').replace(extname(name), '');
    return namesakesAmong(files, name, async (path) => this.discard(path, undefined), stemOf);
  }

  private readMark(): { directories: number; stamp: string | undefined } {
    const [directories, stamp] = readText(this.mark)?.split(' ') ?? [];
    return { directories: Number(directories) || 0, stamp };
  }

  /** Deletes a database that is empty or still has `stamp`. Any other may be an only copy, and is set aside. */
  private discard(path: string, stamp: string | undefined): void {
    const hasData = (suffix: string): boolean => Boolean(lstatIfPresent(path + suffix)?.size);
    const hasChanged = (hasData('') && stampOf(path) !== stamp) || hasData('-wal');
    if (hasChanged) this.setAside(path);
    else removeDatabase(path);
  }

  private setAside(path: string): void {
    const root = this.isInWorktree ? this.copy.worktree.root : dirname(path);
    const name = relative(root, path);
    const files = ['', ...COMPANIONS]
      .map((suffix) => name + suffix)
      .filter((file) => lstatIfPresent(join(root, file)));
    const folder = keepRecoverable(root, files, basename(path), () => removeDatabase(path));
    this.copy.setAside?.(this.isInWorktree ? name : path, folder);
  }

  private leavesWorktree(): boolean {
    const { root } = this.copy.worktree;
    return this.isInWorktree && linkedAncestor(root, relative(root, this.copy.name)) !== undefined;
  }
}

export const sqlite: Driver = {
  open: async (copy) => new SqliteSession(copy),
  classify: (error) =>
    /^SQLITE_(CANTOPEN|PERM|READONLY)/.test(errorCode(error) ?? '') ? 'privilege' : undefined,
  privilegeHint: ({ name }) => `Give yourself access to ${name} and its directory, ${AGAIN}`,
};
