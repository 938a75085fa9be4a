import { loadConfig, readerOf } from '../../config/load-config.ts';
import { look, type Survey } from '../../features/env/look.ts';
import { provision } from '../../features/provision.ts';
import { rehearse } from '../../features/values-round.ts';
import type { WorktreeRecord } from '../../journal/format.ts';
import { Journal } from '../../journal/journal.ts';
import type { Summary } from '../../journal/notes.ts';
import { Run } from '../../journal/scheduler.ts';
import { WtEnvError } from '../../shared/errors.ts';
import type { Outcome } from '../../shared/reports.ts';
import { cleanEnvironment } from '../../system/exec.ts';
import type { Checkout } from '../../worktree/checkout.ts';
import { listFiles } from '../../worktree/listings.ts';
import { openJournal } from '../../worktree/open-journal.ts';
import { findSource } from '../../worktree/source.ts';

export interface Preview extends Outcome {
  survey: Survey;
  summary: Summary;
  /** The main checkout's ignored files and directories. */
  ignored: string[];
}

export async function mainCheckoutFor(checkout: Checkout): Promise<Pick<Checkout, 'root' | 'vcs'>> {
  if (checkout.role === 'main') return checkout;
  if (checkout.role !== 'bare') return findSource(checkout, undefined, openJournal(checkout)?.worktree);
  throw new WtEnvError(`${checkout.root} is a bare repository, with no files to look at.`, {
    hint: "Run the command in the default branch's worktree.",
  });
}

/** Only a real worktree can be without these. */
const ABOUT_THE_WORKTREE = ['not-linked', 'engine-stopped', 'starts-empty'];

/**
 * A dry run of `up` for a worktree that does not exist yet, with the main checkout standing in for it and
 * the config that `checkout` would use. It writes nothing and asks no database.
 */
export async function preview(checkout: Checkout, signal: AbortSignal | undefined): Promise<Preview> {
  const main = await mainCheckoutFor(checkout);
  const source = main.root;
  const unborn = `${source}.worktrees/${crypto.randomUUID()}`;
  const record: WorktreeRecord = {
    ...{ id: 'preview', repositoryId: '', name: 'name', slug: 'name_??????', role: 'worktree' },
    ...{ root: source, source, sourceIsStated: false, adminDir: unborn, repositoryDir: unborn },
  };
  const journal = Journal.create(record);
  const config = await loadConfig(readerOf(checkout.root), source);
  const listings = { ...(await listFiles(main, main)), ignoredHere: [] };
  const seen = await look(record, journal, config, listings);
  // The main checkout's SQLite files must not count as the worktree's own.
  const survey = { ...seen, facts: { ...seen.facts, clues: { ...seen.facts.clues, root: unborn } } };
  rehearse(survey);
  const run = new Run(journal, { dryRun: true, present: true, signal, environment: cleanEnvironment });
  const summary = await provision(run, survey, async () => survey, { trusted: true, typed: true });
  const outcome = run.outcome();
  const warnings = outcome.warnings.filter(({ kind }) => !ABOUT_THE_WORKTREE.includes(kind));
  return { ...outcome, warnings, survey, summary, ignored: listings.ignoredInSource };
}
