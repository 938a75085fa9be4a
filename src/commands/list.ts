import { dirname } from 'node:path';
import { Journal, listJournalIds, listRepositoryIds } from '../engine/journal.ts';
import { Locator } from '../engine/whereabouts.ts';
import { asWtEnvError } from '../shared/errors.ts';
import type { ListReport, WorktreeInfo } from '../shared/reports.ts';
import { listWorktrees } from '../system/git/worktrees.ts';
import { readRepositoryId } from '../system/identity.ts';
import { listSpares } from '../system/packages/spares.ts';
import { listListeners } from '../system/process-table.ts';
import { findCheckout, openCheckout } from './support/checkout.ts';
import { describeWorktree, nameOf } from './support/describe.ts';
import { readNote } from './support/notes.ts';
import { type Repository, repositoryOf } from './support/repository.ts';
import { mainCheckoutOf } from './support/source.ts';

export interface ListOptions {
  cwd?: string | undefined;
  /** The worktrees of every repository that wt-env knows. */
  all?: boolean | undefined;
}

async function listRepository(
  repositoryId: string | undefined,
  here: Repository | undefined,
  report: ListReport,
): Promise<void> {
  const locator = new Locator(here?.repositoryId ? { ...here, repositoryId: here.repositoryId } : undefined);
  const known: WorktreeInfo[] = [];
  let commonDir = here?.commonDir;
  for (const id of repositoryId ? listJournalIds(repositoryId) : []) {
    try {
      const journal = Journal.open(repositoryId ?? '', id);
      if (!journal) continue;
      const found = locator.find(journal.worktree);
      const present = 'present' in found ? found.present : undefined;
      if (present?.role === 'worktree' && readRepositoryId(present.repositoryDir))
        commonDir ??= dirname(present.repositoryDir);
      known.push(
        describeWorktree(
          present ?? journal.worktree,
          undefined,
          readNote(journal, 'summary'),
          present ? journal : 'orphaned',
        ),
      );
    } catch (error) {
      const { message, hint } = asWtEnvError(error);
      report.unreadable.push({ message, hint });
    }
  }
  const listed = commonDir === undefined ? [] : await listWorktrees(commonDir);
  const main = commonDir && (await mainCheckoutOf(commonDir, listed));
  const live = new Map(known.filter(({ state }) => state !== 'orphaned').map((info) => [info.path, info]));
  for (const { path, branch, prunable } of listed.slice(1)) {
    const info = live.get(path);
    if (info) info.branch = branch ?? null;
    else if (path !== main && !prunable)
      known.push(
        describeWorktree({ name: nameOf(path, main), root: path }, branch, undefined, 'unprovisioned'),
      );
  }
  report.worktrees.push(...known.sort((a, b) => (a.name < b.name ? -1 : 1)));
  if (repositoryId) report.spares.push(...listSpares(repositoryId));
}

/** Every worktree but the main checkout. It reads journals and asks no server. */
export async function list({ cwd, all = false }: ListOptions = {}): Promise<ListReport> {
  const checkout = await (all ? findCheckout(cwd) : openCheckout(cwd));
  const here = checkout && repositoryOf(checkout);
  const report: ListReport = { version: 1, worktrees: [], spares: [], listening: [], unreadable: [] };
  if (here) await listRepository(here.repositoryId, here, report);
  for (const repositoryId of all ? listRepositoryIds() : []) {
    if (repositoryId !== here?.repositoryId) await listRepository(repositoryId, undefined, report);
  }
  const ports = new Set(report.worktrees.flatMap((info) => Object.values(info.ports)));
  const listeners = ports.size > 0 ? await listListeners([]) : [];
  return {
    ...report,
    listening: [...new Set(listeners.map(({ port }) => port))].filter((port) => ports.has(port)),
  };
}
