import { type Journal, shellRecordPath } from '../../journal/journal.ts';
import { isReady } from '../../journal/notes.ts';
import { digest } from '../../shared/digest.ts';
import { orNothing } from '../../shared/or-nothing.ts';
import { readBytes } from '../../system/files.ts';
import { landFile } from '../../system/landing.ts';
import { withPrivateParent } from '../../system/state.ts';
import { presentSources, type ValueSources } from '../env/environment.ts';
import { readTable } from '../redirect/table-file.ts';
import { withReferences } from './names.ts';

/**
 * What the env files said at the last `up`, so that an activated shell never reads them: a checkout could replace
 * them with a branch's. The file's first line is a stamp, which shells compare at each prompt.
 */
export interface ShellRecord extends ValueSources {
  /** Where the worktree was. */
  root: string;
}

/** A damaged record counts as none: the next `up` writes it again. */
export function readShellRecord(id: string): ShellRecord | undefined {
  const record = orNothing(() => JSON.parse(readBytes(shellRecordPath(id))?.toString().split('\n')[1] ?? ''));
  return Array.isArray(record?.files) ? record : undefined;
}

/** Gives whether it changed. */
export function writeShellRecord(journal: Journal, isTrusted: boolean): boolean {
  const { id, root } = journal.worktree;
  const values = journal.note('values');
  if (values === undefined) return false;
  const { files, handWritten } = presentSources(journal, root);
  // The rest of the files' secrets have no business here.
  const needed = withReferences(values.names, files);
  const json = JSON.stringify({
    root,
    isTrusted,
    handWritten,
    files: files.map(({ variables, handEdits: _edits, ...file }) => ({
      ...file,
      variables: variables.filter(({ name }) => needed.has(name)).map(({ name, raw }) => ({ name, raw })),
    })),
  });
  const { isOn, languages } = readTable(id) ?? {};
  const fromJournal = [values, isReady(journal), isOn, languages];
  const [path, text] = [shellRecordPath(id), `${digest(json + JSON.stringify(fromJournal))}\n${json}\n`];
  if (readBytes(path)?.toString() === text) return false;
  landFile(withPrivateParent(path), text, 0o600);
  return true;
}

/** The record for a worktree that has moved, with its own paths following. */
export function movedTo(root: string, record: ShellRecord): ShellRecord {
  if (record.root === root) return record;
  const follow = (text: string): string =>
    text.split(record.root).reduce((done, rest) => done + (/^[\w.-]/.test(rest) ? record.root : root) + rest);
  const files = record.files.map((file) => ({
    ...file,
    variables: file.variables.map(({ name, raw }) => ({ name, raw: follow(raw) })),
  }));
  return { ...record, files };
}
