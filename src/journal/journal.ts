import { appendFileSync, rmSync } from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { Effect, EffectOf, ResultOf } from '../features/index.ts';
import { errorCode } from '../shared/errors.ts';
import { orNothing } from '../shared/or-nothing.ts';
import { listIfPresent, lstatIfPresent, readBytes } from '../system/files.ts';
import { isId, repositoryIdFile, worktreeIdFile } from '../system/identity.ts';
import { landFile, landingPath } from '../system/landing.ts';
import { statePath, withPrivateParent } from '../system/state.ts';
import {
  type Entry,
  JOURNAL_FORMAT,
  type JournalContent,
  type JournalLine,
  linesOf,
  parseJournal,
  replay,
  serialize,
  type WorktreeRecord,
} from './format.ts';
import type { Notes } from './notes.ts';

const OWNER_ONLY = 0o600;
const ENDING = '.jsonl';

export const journalPath = (repositoryId: string, id: string): string =>
  statePath('journals', repositoryId, id + ENDING);
const backupPath = (adminDir: string): string => join(adminDir, `journal${ENDING}`);

/** What activated shells read. It is worked out anew by each `up`, and goes with the journal. */
export const shellRecordPath = (id: string): string => statePath('shell', id);

export const journalLock = (id: string): string => `worktree-${id}`;

export const listRepositoryIds = (): string[] => listIfPresent(statePath('journals')).filter(isId);

export function listJournalIds(repositoryId: string): string[] {
  const files = listIfPresent(statePath('journals', repositoryId)).filter((name) => name.endsWith(ENDING));
  return files.map((name) => name.slice(0, -ENDING.length)).filter(isId);
}

/** Equal as the journal would store them: key order and undefined fields do not count. */
export const isSameJson = (a: unknown, b: unknown): boolean =>
  isDeepStrictEqual(JSON.parse(JSON.stringify(a ?? null)), JSON.parse(JSON.stringify(b ?? null)));

/** One worktree's write-ahead log. Whoever writes to it holds the worktree's lock. */
export class Journal {
  private isEnding = false;

  private constructor(
    private readonly content: JournalContent,
    /** 0 when the file must be written whole: it is new, restored, or ends in a torn line. */
    private lineCount: number,
  ) {}

  /** Nothing is written until there is something to record. */
  static create(worktree: WorktreeRecord): Journal {
    return new Journal({ worktree, entries: new Map(), notes: new Map() }, 0);
  }

  static open(repositoryId: string, id: string): Journal | undefined {
    const path = journalPath(repositoryId, id);
    const text = readBytes(path)?.toString();
    if (text === undefined) return undefined;
    const content = parseJournal(text, path);
    return new Journal(content, text.endsWith('\n') ? content.lineCount : 0);
  }

  /** For a worktree whose repository is not known. */
  static find(id: string): Journal | undefined {
    const repositoryId = listRepositoryIds().find((candidate) => listJournalIds(candidate).includes(id));
    return repositoryId === undefined ? undefined : Journal.open(repositoryId, id);
  }

  /** A damaged journal has no known place; `gc` and `doctor` report it. */
  static lastSeen(repositoryId: string, id: string): WorktreeRecord | undefined {
    return orNothing(() => Journal.open(repositoryId, id))?.worktree;
  }

  /** The copy that the worktree keeps, for when the state directory has been lost. */
  static openBackup(adminDir: string, id: string): Journal | undefined {
    const text = readBytes(backupPath(adminDir))?.toString();
    const content = text === undefined ? undefined : parseJournal(text, backupPath(adminDir));
    return content?.worktree.id === id ? new Journal(content, 0) : undefined;
  }

  /** Removes what a journal leaves if its first write was killed, or it was deleted by hand. */
  static removeLeftovers(id: string): void {
    rmSync(shellRecordPath(id), { force: true });
    for (const repositoryId of listRepositoryIds())
      rmSync(landingPath(journalPath(repositoryId, id)), { force: true });
  }

  get worktree(): WorktreeRecord {
    return this.content.worktree;
  }

  get entries(): ReadonlyMap<string, Entry> {
    return this.content.entries;
  }

  private get path(): string {
    return journalPath(this.worktree.repositoryId, this.worktree.id);
  }

  effectsOf<K extends Effect['kind']>(kind: K): EffectOf<K>[] {
    return [...this.entries.values()]
      .map(({ effect }) => effect)
      .filter((effect): effect is EffectOf<K> => effect.kind === kind);
  }

  resultOf<E extends Effect>(effect: E): ResultOf<E> | undefined {
    return this.entries.get(effect.key)?.result as ResultOf<E> | undefined;
  }

  note<K extends keyof Notes>(name: K): Notes[K] | undefined {
    return this.content.notes.get(name) as Notes[K] | undefined;
  }

  setNote<K extends keyof Notes>(note: K, value: Notes[K]): void {
    if (!isSameJson(this.note(note), value)) this.write([{ note, value }]);
  }

  /** For reading only: the same journal, for a worktree that may have moved since it was written. */
  seenAt(place: Pick<WorktreeRecord, 'root' | 'adminDir' | 'commonDir'>): Journal {
    return new Journal({ ...this.content, worktree: { ...this.worktree, ...place } }, 0);
  }

  /** Records where the worktree is now, and makes sure that the journal is on disk. */
  locate(worktree: WorktreeRecord): void {
    if (this.lineCount === 0 || !isSameJson(this.worktree, worktree))
      this.write([{ format: JOURNAL_FORMAT, worktree }]);
  }

  /** From here on a full disk stops no write: teardown is how space is freed, and every revert can be repeated. */
  beginTeardown(): void {
    this.isEnding = true;
  }

  write(lines: JournalLine[]): void {
    if (lines.length === 0) return;
    try {
      this.append(lines);
    } catch (error) {
      if (!this.isEnding || !['ENOSPC', 'EDQUOT'].includes(errorCode(error) ?? '')) throw error;
    }
    for (const line of lines) replay(this.content, line);
  }

  private append(lines: JournalLine[]): void {
    if (this.lineCount === 0) this.compact();
    const lineCount = this.lineCount + lines.length;
    // If the disk fills halfway through a line, the next write must not build on it.
    this.lineCount = 0;
    appendFileSync(this.path, serialize(lines), { mode: OWNER_ONLY });
    this.lineCount = lineCount;
  }

  /** Makes what is written so far survive a power cut, with the ids that lead to it. */
  async flush(): Promise<void> {
    const { adminDir, repositoryDir } = this.worktree;
    const files = [this.path, worktreeIdFile(adminDir), repositoryIdFile(repositoryDir)];
    const paths = [...files, ...files.map(dirname)].filter((path) => lstatIfPresent(path));
    await Promise.all(
      paths.map(async (path) => {
        const handle = await open(path);
        // Some filesystems, such as WSL's for Windows drives, cannot flush a directory.
        await handle.sync().catch(() => {});
        await handle.close();
      }),
    );
  }

  private compact(): void {
    const lines = linesOf(this.content);
    // A power cut must not put an empty file in place of one that was flushed.
    landFile(withPrivateParent(this.path), serialize(lines), OWNER_ONLY, { flush: lines.length > 1 });
    this.lineCount = lines.length;
  }

  /** Drops superseded lines once they are the greater part, and refreshes the worktree's copy. */
  checkpoint(): void {
    const lines = linesOf(this.content);
    if (this.lineCount > 2 * lines.length) this.compact();
    // The run that made the last change may have died before it got here.
    const [backup, text] = [backupPath(this.worktree.adminDir), serialize(lines)];
    if (readBytes(backup)?.toString() !== text) landFile(backup, text, OWNER_ONLY);
  }

  remove({ withBackup }: { withBackup: boolean }): void {
    const { id, adminDir } = this.worktree;
    const paths = [shellRecordPath(id), ...(withBackup ? [backupPath(adminDir)] : []), this.path];
    for (const path of paths) for (const file of [landingPath(path), path]) rmSync(file, { force: true });
  }
}
