import { dirname, join } from 'node:path';
import type { WorktreeRecord } from '../../journal/format.ts';
import { Journal, listJournalIds, listRepositoryIds } from '../../journal/journal.ts';
import { WtEnvError } from '../../shared/errors.ts';
import { orNothing } from '../../shared/or-nothing.ts';
import type { Absence, DownReport } from '../../shared/reports.ts';
import { addOutcome, emptyOutcome } from '../../shared/reports.ts';
import { shellQuote } from '../../shared/shell-quote.ts';
import { realPath } from '../../system/files.ts';
import { readRepositoryId, readWorktreeId } from '../../system/identity.ts';
import { withJournalLock } from '../open-journal.ts';
import type { DownOptions } from '../options.ts';
import { salvageIds, salvageJournal } from '../salvage.ts';
import { type Here, reclaim } from './reclaim.ts';
import { Locator } from './whereabouts.ts';

function refuseMoved(record: WorktreeRecord, here: Here, path: string): void {
  const found = new Locator(here).find(record);
  if (!('absent' in found) || found.foundAt === undefined) return;
  const repair = `To keep it, run \`git worktree repair ${shellQuote(found.foundAt)}\`. `;
  throw new WtEnvError(`${path} is not gone: its files are in ${found.foundAt}.`, {
    hint: `${found.absent === 'moved' ? repair : ''}To drop its data anyway, add --force.`,
  });
}

/**
 * `down` or `rm` of a directory that is gone: drops its data at once, unless it was only moved. `gitDir`,
 * where git still lists it, also finds a worktree whose journal has an earlier path.
 */
export async function reclaimVanished(
  path: string,
  options: DownOptions,
  gitDir?: string,
): Promise<DownReport> {
  const { dryRun = false, force = false } = options;
  const report: DownReport = { ...emptyOutcome(dryRun), path: null };
  const adminDir = gitDir && join(gitDir, 'wt-env');
  const repositoryDir = gitDir && join(dirname(dirname(gitDir)), 'wt-env');
  const salvages = force && !dryRun;
  if (repositoryDir && salvages) salvageIds(repositoryDir);
  const ownId = adminDir && readWorktreeId(adminDir);
  const ownRepository = repositoryDir && readRepositoryId(repositoryDir);
  const here = repositoryDir && ownRepository ? { repositoryId: ownRepository, repositoryDir } : undefined;
  if (here && adminDir && ownId && salvages)
    report.warnings.push(
      ...(await withJournalLock(ownId, options, () => salvageJournal(here.repositoryId, ownId, [adminDir]))),
    );
  for (const repositoryId of listRepositoryIds()) {
    for (const id of listJournalIds(repositoryId)) {
      const record =
        id === ownId ? Journal.open(repositoryId, id)?.worktree : Journal.lastSeen(repositoryId, id);
      if (!record || (id !== ownId && orNothing(() => realPath(record.root)) !== path)) continue;
      if (!force) refuseMoved(record, here, path);
      const accept = (absence: Absence): boolean => force || absence !== 'no-repository';
      const outcome = await reclaim(record, here, accept, options);
      if (!outcome) continue;
      report.path = path;
      addOutcome(report, outcome);
    }
  }
  return report;
}
