import { chmodSync, mkdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { pathToFileURL } from 'node:url';
import { AGAIN, errorCode } from '../../shared/errors.ts';
import { ancestorsOf, isInside } from '../../shared/paths.ts';
import { linkedAncestor } from '../containment.ts';
import { lstatIfPresent, readText, removeEmptyDirectories, unlessMissing } from '../files.ts';
import { writeAtomic } from '../landing.ts';
import { statePath, withPrivateParent } from '../state.ts';
import {
  type Content,
  type Copy,
  type CopyState,
  type Engine,
  LOCK_WAIT_SECONDS,
  type Session,
  stagingName,
} from './engine.ts';

/** The database goes first: without its log it would pass for whole, while a log alone is only litter. */
function removeDatabase(path: string): void {
  for (const suffix of ['', '-wal', '-shm', '-journal']) rmSync(path + suffix, { force: true });
}

/** Unlike a copy of the file, `VACUUM INTO` reads one transaction's view, the write-ahead log included. */
async function snapshot(copy: Copy, target: string): Promise<void> {
  const { default: Database } = await import('libsql');
  // Only a connection that may write would fold the log into the source as it closes.
  const source = new Database(`${pathToFileURL(copy.source.name)}?mode=ro`);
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
 * ours that claims the path. It counts the directories that we made on the way there.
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
    return this.isInWorktree ? 'local' : 'foreign';
  }

  async clearLeftovers(): Promise<void> {
    removeDatabase(this.staging);
  }

  async sourceExists(): Promise<boolean> {
    return unlessMissing(() => statSync(this.copy.source.name)) !== undefined;
  }

  async fill(content: Content): Promise<void> {
    const { name, source } = this.copy;
    if (!lstatIfPresent(this.mark)) {
      const missing = ancestorsOf(name).filter((directory) => !lstatIfPresent(directory));
      writeAtomic(withPrivateParent(this.mark), String(missing.length));
    }
    mkdirSync(dirname(name), { recursive: true });
    // An empty file is an empty database, and the only kind that `VACUUM INTO` will write to.
    writeFileSync(this.staging, '', { mode: 0o600 });
    if (content === 'clone') await snapshot(this.copy, this.staging);
    chmodSync(this.staging, unlessMissing(() => statSync(source.name).mode) ?? 0o644);
    removeDatabase(name);
    renameSync(this.staging, name);
    removeDatabase(this.staging);
  }

  async drop(): Promise<void> {
    const { name } = this.copy;
    removeDatabase(name);
    const ancestors = ancestorsOf(name);
    removeEmptyDirectories(ancestors.slice(ancestors.length - Number(readText(this.mark))));
    rmSync(this.mark, { force: true });
  }

  private leavesWorktree(): boolean {
    const { root } = this.copy.worktree;
    return this.isInWorktree && linkedAncestor(root, relative(root, this.copy.name)) !== undefined;
  }
}

export const sqlite: Engine = {
  open: async (copy) => new SqliteSession(copy),
  classify: (error) =>
    /^SQLITE_(CANTOPEN|PERM|READONLY)/.test(errorCode(error) ?? '') ? 'privilege' : undefined,
  privilegeHint: ({ name }) => `Give yourself access to ${name} and its directory, ${AGAIN}`,
};
