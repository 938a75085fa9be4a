import { rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { Notice } from '../features/notices.ts';
import {
  JOURNAL_FORMAT,
  linesOf,
  parseJournal,
  replay,
  serialize,
  type WorktreeRecord,
} from '../journal/format.ts';
import { journalPath } from '../journal/journal.ts';
import { updateClaims } from '../journal/registry.ts';
import { orNothing } from '../shared/or-nothing.ts';
import { lstatIfPresent, readBytes } from '../system/files.ts';
import { isId, listAdminDirs, repositoryIdFile, worktreeIdFile } from '../system/identity.ts';
import { landFile } from '../system/landing.ts';
import { keepRecoverable } from '../system/recoverable.ts';
import { everyJournal } from './restore.ts';

// What `--force` does about damaged state, so that teardown can go on.

const textOf = (path: string): string => readBytes(path)?.toString() ?? '';
const backupOf = (adminDir: string): string => textOf(`${adminDir}/journal.jsonl`);

const headerOf = (text: string): WorktreeRecord | undefined =>
  orNothing(() => parseJournal(`${text.split('\n', 1)[0]}\n`, '').worktree);

function restoreId(file: string, candidates: () => (string | undefined)[]): void {
  if (!lstatIfPresent(file) || isId(textOf(file).trim())) return;
  const id = candidates().find(Boolean);
  if (id) landFile(file, `${id}\n`, 0o644);
  else rmSync(file);
}

/** Writes a repository's damaged ids back, from the journals. An id file that no journal can restore is deleted. */
export function salvageIds(repositoryDir: string): void {
  const adminDirs = listAdminDirs(dirname(repositoryDir));
  const records = (): WorktreeRecord[] => [
    ...adminDirs.flatMap((adminDir) => headerOf(backupOf(adminDir)) ?? []),
    ...everyJournal().map(({ worktree }) => worktree),
  ];
  restoreId(repositoryIdFile(repositoryDir), () =>
    records().map((record) => (record.repositoryDir === repositoryDir ? record.repositoryId : undefined)),
  );
  for (const adminDir of adminDirs) {
    restoreId(worktreeIdFile(adminDir), () => [
      headerOf(backupOf(adminDir))?.id,
      ...records().map((record) => (record.adminDir === adminDir ? record.id : undefined)),
    ]);
  }
}

/**
 * Rebuilds a damaged journal from its backup and from the lines that can still be read, and sets the damaged
 * file aside. One of a newer format is left alone. The caller holds the journal's lock.
 */
export async function salvageJournal(
  repositoryId: string,
  id: string,
  adminDirs: string[],
): Promise<Notice[]> {
  const path = journalPath(repositoryId, id);
  const text = textOf(path);
  const isNewer = Number(text.match(/^\{"format":(\d+)/)?.[1]) > JOURNAL_FORMAT;
  if (!lstatIfPresent(path) || isNewer || orNothing(() => parseJournal(text, path))) return [];
  const backup =
    [...adminDirs, headerOf(text)?.adminDir ?? []]
      .flat()
      .map(backupOf)
      .find((other) => headerOf(other)?.id === id) ?? '';
  const worktree = headerOf(text) ?? headerOf(backup);
  const folder = keepRecoverable(dirname(path), [basename(path)], `journal-${id}`, () => {
    if (!worktree) return;
    const content = { worktree, entries: new Map(), notes: new Map() };
    for (const line of `${backup}\n${text}`.split('\n')) orNothing(() => replay(content, JSON.parse(line)));
    landFile(path, serialize(linesOf({ ...content, worktree })), 0o600);
  });
  // No teardown will follow, so the ports of a worktree that is gone are released here.
  if (!worktree)
    await updateClaims((claims) => {
      for (const [name, claim] of claims)
        if (claim.owner === id && !lstatIfPresent(claim.path)) claims.delete(name);
    });
  return [{ kind: 'damaged-journal', subject: worktree?.root ?? `the worktree ${id}`, detail: folder }];
}
