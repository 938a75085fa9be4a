import type { Effect } from '../features/index.ts';
import { WtEnvError } from '../shared/errors.ts';
import type { Attempt } from './effect.ts';

export const JOURNAL_FORMAT = 1;

/** Who and where a worktree is. Only the ids identify it; the paths are where it was last seen. */
export interface WorktreeRecord {
  id: string;
  repositoryId: string;
  name: string;
  slug: string;
  /** A `copy` is a clone or another working copy that was given a source with `--from`. */
  role: 'worktree' | 'copy';
  root: string;
  source: string;
  sourceIsStated: boolean;
  adminDir: string;
  repositoryDir: string;
  commonDir?: string | undefined;
}

export type Entry = Attempt<Effect, unknown>;

/** A journal is a file of JSON lines, each added before the change that it announces. */
export type JournalLine =
  | { format: number; worktree: WorktreeRecord }
  | { begin: Effect; result?: unknown }
  | { done: string; result: unknown }
  | { failed: string; result: unknown }
  | { reverted: string }
  | { note: string; value: unknown };

export interface JournalContent {
  worktree: WorktreeRecord;
  /** In the order in which they were first begun. */
  entries: Map<string, Entry>;
  notes: Map<string, unknown>;
}

export function replay(content: JournalContent, line: JournalLine): void {
  const { entries, notes } = content;
  const finish = (key: string, done: boolean, result: unknown): void => {
    const entry = entries.get(key);
    if (!entry) throw new Error('it ends an effect that never began');
    entries.set(key, { effect: entry.effect, done, result, failed: !done });
  };
  if ('format' in line) content.worktree = line.worktree;
  else if ('begin' in line) {
    if (typeof line.begin.key !== 'string') throw new Error('its effect has no key');
    entries.set(line.begin.key, { effect: line.begin, done: false, result: line.result });
  } else if ('done' in line) finish(line.done, true, line.result);
  else if ('failed' in line) finish(line.failed, false, line.result);
  else if ('reverted' in line) entries.delete(line.reverted);
  else if ('note' in line) notes.set(line.note, line.value);
  else throw new Error('it is of no known kind');
}

/** The fewest lines that say the same. */
export function linesOf({ worktree, entries, notes }: JournalContent): JournalLine[] {
  return [
    { format: JOURNAL_FORMAT, worktree },
    ...[...entries].flatMap(([key, { effect, done, failed, result }]): JournalLine[] => {
      if (!done && !failed) return [{ begin: effect, result }];
      return [{ begin: effect }, done ? { done: key, result } : { failed: key, result }];
    }),
    ...[...notes].map(([note, value]) => ({ note, value })),
  ];
}

export const serialize = (lines: JournalLine[]): string =>
  lines.map((line) => `${JSON.stringify(line)}\n`).join('');

class UnreadableJournalError extends WtEnvError {}

const RECORD_FIELDS = ['id', 'repositoryId', 'root', 'source', 'adminDir', 'repositoryDir'] as const;

/** A last line with no line break was cut off by a crash, before the change that it announced. */
export function parseJournal(text: string, path: string): JournalContent & { lineCount: number } {
  const lines = text.split('\n').slice(0, -1);
  let lineNumber = 1;
  try {
    const { format, worktree } = JSON.parse(lines[0] ?? '');
    if (format > JOURNAL_FORMAT) {
      throw new UnreadableJournalError(`${path} was written by a newer wt-env (format ${format}).`, {
        hint: 'Upgrade wt-env.',
      });
    }
    if (format !== JOURNAL_FORMAT || RECORD_FIELDS.some((field) => typeof worktree[field] !== 'string'))
      throw new Error('it has no header');
    const content = { worktree, entries: new Map(), notes: new Map(), lineCount: lines.length };
    for (; lineNumber <= lines.length; lineNumber++) replay(content, JSON.parse(lines[lineNumber - 1] ?? ''));
    return content;
  } catch (cause) {
    if (cause instanceof UnreadableJournalError) throw cause;
    // The parser's own message would quote the line, passwords and all.
    throw new UnreadableJournalError(`The journal ${path} is damaged at line ${lineNumber}.`, {
      hint: 'Delete that file. While the worktree exists, `wt-env up` or `wt-env down` there then restores it from its backup; or add --force to down, rm or gc, which then go by its readable lines.',
    });
  }
}
