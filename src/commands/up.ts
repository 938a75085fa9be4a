import { hasOtherConfig, loadConfig, readerOf } from '../config/load-config.ts';
import { shapeTree } from '../features/checkout/look.ts';
import { projectEnvironment } from '../features/env/environment.ts';
import { look } from '../features/env/look.ts';
import { presentLogins } from '../features/env/present-values.ts';
import { provision } from '../features/provision.ts';
import { rehearse } from '../features/values-round.ts';
import { lastReport } from '../hosts/ready-report.ts';
import type { WorktreeRecord } from '../journal/format.ts';
import { Journal, journalLock } from '../journal/journal.ts';
import { readNote, writeNote } from '../journal/notes.ts';
import { Run } from '../journal/scheduler.ts';
import { digest } from '../shared/digest.ts';
import { UsageError } from '../shared/errors.ts';
import { completed, emptyUpReport, type UpReport } from '../shared/reports.ts';
import { STEPS, type Step } from '../shared/steps.ts';
import { withLockIfFree } from '../system/lock.ts';
import { sweepScratch } from '../system/scratch.ts';
import { type Checkout, openAnyDirectory, openCheckout } from '../worktree/checkout.ts';
import { describeWorktree, nameOf } from '../worktree/describe.ts';
import {
  ensureRepositoryId,
  readRepositoryId,
  readWorktreeId,
  writeWorktreeId,
} from '../worktree/identity.ts';
import { listFiles, type Surroundings } from '../worktree/listings.ts';
import { slugFor } from '../worktree/names.ts';
import { openJournal, withCheckoutLock } from '../worktree/open-journal.ts';
import type { CommonOptions } from '../worktree/options.ts';
import { isInsideOwnCommand } from '../worktree/own-command.ts';
import { reclaimForgotten, reclaimInBackground } from '../worktree/reclaim/reclaim.ts';
import { findSource, type Source } from '../worktree/source.ts';
import { isTrusted, recordConsent } from '../worktree/trust.ts';

export interface UpOptions extends CommonOptions {
  dryRun?: boolean | undefined;
  only?: Step[] | undefined;
  skip?: Step[] | undefined;
  /** The source checkout, for clones and for working copies that are not git's. */
  from?: string | undefined;
  /**
   * Set when no person asked for this worktree, as in a hook. The branch's code then runs only if its
   * commit is already trusted.
   */
  unattended?: boolean | undefined;
}

/** What `new`, `compose` and the hosts' hooks know that a caller of `up` does not. @internal */
export interface UpContext {
  name?: string | undefined;
  /** The main checkout, for when git cannot tell it from the worktree. */
  likelyMain?: string;
  /** What `new` has found out about the worktree that it has just made. */
  made?: { checkout: Checkout; source: Source; surroundings: Surroundings | undefined };
  /** Runs none of the branch's code, and uses the branch's config all the same. */
  valuesOnly?: boolean;
  /** The ports that a host has set aside for this worktree. */
  pool?: { first: number; last: number } | undefined;
}

/** Shows, in a dry run's names, the part that the real run will draw. */
const NO_ID_YET = '??????';

function chosenSteps({ only, skip = [] }: UpOptions): Step[] {
  const unknown = [...(only ?? []), ...skip].find((step) => !STEPS.includes(step));
  if (unknown !== undefined)
    throw new UsageError(`There is no step "${unknown}".`, { hint: `The steps are ${STEPS.join(', ')}.` });
  return STEPS.filter((step) => (only?.includes(step) ?? true) && !skip.includes(step));
}

function recordFor(
  checkout: Checkout,
  source: Source,
  known: WorktreeRecord | undefined,
  id: string,
  givenName: string | undefined,
): WorktreeRecord {
  const { root, adminDir, commonDir } = checkout;
  const name = known?.name ?? givenName ?? nameOf(root, source.root);
  // A source under no version control has nowhere to keep an id.
  const repositoryId =
    known?.repositoryId ??
    (source.vcs === 'none' ? digest(source.root).slice(0, 12) : readRepositoryId(source.repositoryDir));
  return {
    id,
    name,
    root,
    adminDir,
    commonDir,
    source: source.root,
    sourceIsStated: source.isStated,
    repositoryDir: source.repositoryDir,
    repositoryId: repositoryId ?? '',
    slug: known?.slug ?? slugFor(name, id),
    role: checkout.role === 'worktree' ? 'worktree' : 'copy',
  };
}

async function bringUp(
  checkout: Checkout,
  options: UpOptions,
  context: UpContext,
  steps: Step[],
  id: string,
): Promise<UpReport> {
  const { dryRun = false, unattended = false, signal, onProgress } = options;
  const known = openJournal(checkout);
  const source =
    context.made?.source ?? (await findSource(checkout, options.from, known?.worktree, context.likelyMain));
  if (source.root === checkout.root) return emptyUpReport(dryRun);
  const record = recordFor(checkout, source, known?.worktree, id, context.name);
  const list = () => listFiles(checkout, source, context.made?.surroundings);
  let [listings, trusted] = await Promise.all([
    list(),
    !unattended || isTrusted(checkout, source, record.repositoryId || undefined),
  ]);
  const config = {
    ...(await loadConfig(readerOf(trusted ? checkout.root : source.root), source.root)),
    pool: context.pool,
  };
  const journal = known ?? Journal.create(record);
  const lookAgain = () => look(record, journal, config, listings);
  let survey = await lookAgain();
  const needs = rehearse(survey);

  // Nothing has changed up to here.
  if (!dryRun) {
    record.repositoryId ||= await ensureRepositoryId(source.repositoryDir);
    if (readWorktreeId(checkout.adminDir) !== id) writeWorktreeId(checkout.adminDir, id);
    // A killed run may have left a copy of an env file there.
    if (known && !readNote(known, 'ready')) sweepScratch();
    journal.locate(record);
    if (!unattended && !context.valuesOnly) await recordConsent(record.repositoryId, checkout, source);
    // A small pool, or Redis's few databases, may be free only once the dead have given theirs back.
    const isScarce =
      needs.ports.effect.wanted.some(({ pool }) => pool) ||
      needs.databases.wanted.some((database) => database.source.engine === 'redis');
    if (isScarce && !known) await reclaimForgotten(record.repositoryId, record.repositoryDir);
  }
  const run = new Run(journal, {
    dryRun,
    steps,
    present: true,
    signal,
    onProgress,
    environment: projectEnvironment(journal),
    presentLogins: presentLogins(journal),
  });
  if (await shapeTree(run, config, listings.tracked, context.made !== undefined)) {
    listings = await list();
    survey = await lookAgain();
  }
  const summary = await provision(run, survey, lookAgain, {
    trusted: trusted && !context.valuesOnly,
    typed: !unattended,
  }).finally(() => run.drain());
  const isUnfinished = run.unfinished || (!trusted && hasOtherConfig(checkout.root, source.root));
  if (!trusted && isUnfinished)
    run.warnings.push({ kind: 'untrusted', subject: record.name, command: 'wt-env up' });
  if (!dryRun) {
    writeNote(journal, 'ready', !isUnfinished);
    journal.checkpoint();
  }
  signal?.throwIfAborted();
  const branch = source.worktrees.find(({ path }) => path === checkout.root)?.branch;
  const worktree = describeWorktree(record, branch, summary, dryRun && !known ? 'unprovisioned' : journal);
  return { ...run.outcome(), worktree, shared: summary.shared, start: summary.start };
}

/** @internal */
export async function upWith(options: UpOptions, context: UpContext): Promise<UpReport> {
  const steps = chosenSteps(options);
  const open = options.from === undefined ? openCheckout : openAnyDirectory;
  const checkout = context.made?.checkout ?? (await open(options.cwd));
  const isMain = checkout.role === 'bare' || (checkout.role === 'main' && options.from === undefined);
  const work = (id: string): Promise<UpReport> => bringUp(checkout, options, context, steps, id);
  if (options.dryRun)
    return isMain
      ? emptyUpReport(true)
      : completed(await work(readWorktreeId(checkout.adminDir) ?? NO_ID_YET));
  // A script that `setup` or `teardown` runs may call `wt-env up` or `wt-env compose`. The values are in place by then.
  const running = isInsideOwnCommand(readWorktreeId(checkout.adminDir)) && openJournal(checkout);
  if (running && !(await withLockIfFree(journalLock(running.worktree.id), () => true)))
    return lastReport(running);
  const report = isMain ? emptyUpReport() : await withCheckoutLock(checkout, options, work);
  reclaimInBackground(checkout.repositoryDir);
  return completed(report);
}

/** Provisions a worktree, or brings it up to date. Throws `IncompleteError` when a step fails. */
export function up(options: UpOptions = {}): Promise<UpReport> {
  return upWith(options, {});
}
