import { dirname } from 'node:path';
import type { WorktreeRecord } from '../../journal/format.ts';
import { Journal } from '../../journal/journal.ts';
import { asWtEnvError } from '../../shared/errors.ts';
import { orNothing } from '../../shared/or-nothing.ts';
import type { Absence, GcReport, Orphan } from '../../shared/reports.ts';
import { addOutcome } from '../../shared/reports.ts';
import { shellQuote } from '../../shared/shell-quote.ts';
import { listAdminDirs } from '../../system/identity.ts';
import { withJournalLock } from '../open-journal.ts';
import type { DownOptions } from '../options.ts';
import { salvageIds, salvageJournal } from '../salvage.ts';
import { endHold, holdUntil } from './hold.ts';
import { type Here, reclaim } from './reclaim.ts';
import { type Absent, Locator } from './whereabouts.ts';

type Ids = Pick<WorktreeRecord, 'repositoryId' | 'id'>;

/** The command that brings a moved worktree back. Git cannot repair one that it has forgotten. */
function repairFor({ role }: WorktreeRecord, { absent, foundAt }: Absent): string | undefined {
  if (absent === 'forgotten' || absent === 'unlinked') return undefined;
  return `${role === 'copy' ? 'wt-env up' : 'git worktree repair'} ${foundAt ? shellQuote(foundAt) : 'NEW_PATH'}`;
}

async function findOrphan(
  { repositoryId, id }: Ids,
  here: Here,
  options: DownOptions,
  report: GcReport,
): Promise<Orphan | undefined> {
  const { dryRun = false, force = false } = options;
  const salvages = force && !dryRun;
  if (salvages && !Journal.lastSeen(repositoryId, id)) {
    const adminDirs = (here && orNothing(() => listAdminDirs(dirname(here.repositoryDir)))) ?? [];
    report.warnings.push(
      ...(await withJournalLock(id, options, () => salvageJournal(repositoryId, id, adminDirs))),
    );
  }
  const record = Journal.open(repositoryId, id)?.worktree;
  if (!record) return undefined;
  if (salvages) salvageIds(record.repositoryDir);
  const found = new Locator(here).find(record);
  if ('present' in found) {
    if (!dryRun) endHold(id);
    return undefined;
  }
  const heldUntil =
    found.absent === 'missing' && !force ? new Date(holdUntil(record, dryRun)).toISOString() : undefined;
  return {
    name: record.name,
    path: record.root,
    reason: found.absent,
    foundAt: found.foundAt,
    heldUntil,
    repair: repairFor(record, found),
  };
}

/** Reclaims one journal's worktree if it is gone for good, and adds what it found to the report. */
export async function collect(ids: Ids, here: Here, options: DownOptions, report: GcReport): Promise<void> {
  const orphan = await findOrphan(ids, here, options, report).catch((error) => {
    if (options.signal?.aborted || ids.repositoryId === here?.repositoryId) throw error;
    // Damaged state in another repository is only a warning here.
    const { message, hint } = asWtEnvError(error);
    report.warnings.push({ kind: 'unreadable-state', subject: message, detail: hint });
  });
  if (!orphan) return;
  const isOverdue = Date.parse(orphan.heldUntil ?? '') <= Date.now();
  const accept = (absence: Absence): boolean =>
    options.force === true || absence === 'forgotten' || (absence === 'missing' && isOverdue);
  if (!accept(orphan.reason)) report.waiting.push(orphan);
  const outcome = accept(orphan.reason) && (await reclaim(ids, here, accept, options));
  if (!outcome) return;
  const { name, path, reason } = orphan;
  if (outcome.failures.length === 0) report.reclaimed.push({ name, path, reason });
  addOutcome(report, outcome);
}
