import { envDirectories, presentLogins } from '../../features/env/present-values.ts';
import { stopAndReport } from '../../features/processes/owned-processes.ts';
import { BEGUN_NOTE, runTeardownCommands } from '../../features/setup/teardown-commands.ts';
import type { Journal } from '../../journal/journal.ts';
import { readNote, writeNote } from '../../journal/notes.ts';
import { Run } from '../../journal/scheduler.ts';
import { refuseUnknownEffects, revertAll } from '../../journal/teardown.ts';
import type { Outcome } from '../../shared/reports.ts';
import { cleanEnvironment } from '../../system/exec.ts';
import { listTracked } from '../../system/git/files.ts';
import { listListeners } from '../../system/listeners.ts';
import { listProcesses } from '../../system/process-table.ts';
import { sweepScratch } from '../../system/scratch.ts';
import type { CommonOptions } from '../options.ts';
import { findInUseElsewhere } from './in-use-elsewhere.ts';

export interface TakeDownOptions extends CommonOptions {
  dryRun?: boolean | undefined;
  /** Whether the worktree's directory still carries the journal's id. */
  present: boolean;
  removing?: boolean;
  /** Gives up, and names, what cannot be taken back. */
  force?: boolean | undefined;
  /** Asked only when there are teardown commands. */
  mayRunCommands?: () => Promise<boolean>;
}

async function reportListeners(run: Run, ports: number[]): Promise<void> {
  const isOnOurs = ({ port }: { port: number }): boolean => ports.includes(port);
  if (ports.length === 0 || !(await listListeners([])).some(isOnOurs)) return;
  const listeners = new Map(
    (await listListeners(await listProcesses())).filter(isOnOurs).map(({ port, process }) => [port, process]),
  );
  for (const [port, holder] of listeners) {
    run.warnings.push({
      kind: 'stranger-listening',
      subject: String(port),
      detail: holder && `${holder.name}, pid ${holder.pid}`,
    });
  }
}

/** The one way in which a worktree's resources are given back. The caller holds the journal's lock. */
export async function takeDown(journal: Journal, options: TakeDownOptions): Promise<Outcome> {
  const { dryRun, present, removing, force, signal, onProgress, mayRunCommands } = options;
  const inUse = findInUseElsewhere(journal);
  const run = new Run(journal, {
    dryRun,
    present,
    removing,
    force,
    sparedDatabases: inUse.names,
    presentLogins: presentLogins(journal),
    signal,
    onProgress,
    environment: cleanEnvironment,
  });
  const ports = Object.values(journal.allocation?.ports ?? {});
  refuseUnknownEffects(journal);
  if (!dryRun) {
    journal.beginTeardown();
    if (!readNote(journal, 'ready')) sweepScratch();
    // Should this be cut short, the next `up` must run `setup` again, and `run` must wait for that `up`.
    writeNote(journal, 'ready', false);
    for (const setup of journal.effectsOf('setup')) await run.revert(setup);
    if (present && mayRunCommands) await runTeardownCommands(run, mayRunCommands);
    if (readNote(journal, 'values')) {
      journal.write([
        { note: 'envDirectories', value: envDirectories(journal) },
        ...['teardown', BEGUN_NOTE, 'values'].map((note) => ({ note, value: undefined })),
      ]);
    }
  }
  const { id, root, commonDir } = journal.worktree;
  const [tracked, unstopped] = await Promise.all([
    present && commonDir !== undefined && !removing ? listTracked(root) : undefined,
    dryRun ? [] : stopAndReport(id, root),
  ]);
  run.warnings.push(...unstopped, ...inUse.effects.values());
  await revertAll(run, new Set(tracked?.checkedOut), [...inUse.effects.keys()]);
  signal?.throwIfAborted();
  if (!dryRun && !run.unfinished) await reportListeners(run, ports);
  const outcome = run.outcome();
  const wayOut = 'If it is gone for good, add --force to leave it behind.';
  return {
    ...outcome,
    failures: outcome.failures.map((failure) => ({
      ...failure,
      hint: `${failure.hint ?? ''} ${wayOut}`.trim(),
    })),
  };
}
