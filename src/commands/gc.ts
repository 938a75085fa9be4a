import { rm } from 'node:fs/promises';
import { dirname } from 'node:path';
import { Journal, listJournalIds, listRepositoryIds } from '../engine/journal.ts';
import { restoreLostState } from '../engine/restore.ts';
import { Locator } from '../engine/whereabouts.ts';
import { asWtEnvError } from '../shared/errors.ts';
import { type Absence, completed, type GcReport } from '../shared/reports.ts';
import { sweepUnswept } from '../system/docker/unswept.ts';
import { expireSpares } from '../system/packages/spares.ts';
import { expiredRecoverable } from '../system/recoverable.ts';
import { sweepScratch } from '../system/scratch.ts';
import { deleteInBackground, listTrash } from '../system/trash.ts';
import { findCheckout } from './support/checkout.ts';
import type { CommonOptions } from './support/options.ts';
import { absenceOf, type Here, reclaim } from './support/reclaim.ts';
import { repositoryOf } from './support/repository.ts';
import { sweepExcludes } from './support/sweep.ts';

export interface GcOptions extends CommonOptions {
  dryRun?: boolean | undefined;
  /** Also reclaims worktrees that are locked, or whose whole repository is missing, and drops every spare. */
  force?: boolean | undefined;
}

async function collect(
  repositoryId: string,
  id: string,
  here: Here,
  options: GcOptions,
  report: GcReport,
): Promise<void> {
  const journal = Journal.open(repositoryId, id);
  const reason = journal && absenceOf(journal, new Locator(here));
  if (!journal || !reason) return;
  const { name, root: path } = journal.worktree;
  const accept = (absence: Absence): boolean =>
    options.force === true || absence === 'forgotten' || absence === 'missing';
  const outcome = accept(reason) ? await reclaim({ repositoryId, id }, here, accept, options) : undefined;
  if (!accept(reason)) report.waiting.push({ name, path, reason });
  if (!outcome) return;
  if (outcome.failures.length === 0) report.reclaimed.push({ name, path, reason });
  report.changes.push(...outcome.changes);
  report.warnings.push(...outcome.warnings);
  report.failures.push(...outcome.failures);
}

/** Reclaims what belongs to worktrees that are gone, in every repository, and what has expired. */
export async function gc(options: GcOptions = {}): Promise<GcReport> {
  const { dryRun = false, force = false } = options;
  const checkout = await findCheckout(options.cwd);
  const repository = checkout && repositoryOf(checkout);
  const here = repository?.repositoryId
    ? { ...repository, repositoryId: repository.repositoryId }
    : undefined;
  const report: GcReport = {
    version: 1,
    dryRun,
    reclaimed: [],
    waiting: [],
    expired: [],
    changes: [],
    warnings: [],
    failures: [],
  };
  const noteFailure = (error: unknown): void => {
    options.signal?.throwIfAborted();
    const { message, hint } = asWtEnvError(error);
    report.failures.push({ message, hint });
  };
  if (checkout && !dryRun) await restoreLostState(checkout.repositoryDir).catch(noteFailure);
  for (const repositoryId of listRepositoryIds()) {
    for (const id of listJournalIds(repositoryId))
      await collect(repositoryId, id, here, options, report).catch(noteFailure);
    report.expired.push(...(await expireSpares(repositoryId, { dryRun, all: force })));
  }
  const expired = expiredRecoverable();
  report.expired.push(...expired);
  if (dryRun) return completed(report);
  for (const folder of expired) await rm(folder, { recursive: true, force: true }).catch(noteFailure);
  sweepScratch();
  await sweepUnswept().catch(noteFailure);
  if (checkout?.commonDir) await sweepExcludes(checkout.commonDir).catch(noteFailure);
  if (checkout)
    deleteInBackground(
      listTrash(checkout.repositoryDir, [dirname(checkout.root), `${checkout.root}.worktrees`]),
    );
  return completed(report);
}
