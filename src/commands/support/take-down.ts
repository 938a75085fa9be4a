import type { Journal } from '../../engine/journal.ts';
import { Run } from '../../engine/run.ts';
import { refuseUnknownEffects, revertAll } from '../../engine/teardown.ts';
import { asWtEnvError } from '../../shared/errors.ts';
import type { Outcome } from '../../shared/reports.ts';
import { cleanEnvironment, type Environment } from '../../system/exec.ts';
import { listTracked } from '../../system/git/files.ts';
import { listListeners } from '../../system/listeners.ts';
import { stopOwned } from '../../system/owned-processes.ts';
import { listProcesses } from '../../system/process-table.ts';
import { runProjectCommand } from '../../system/project-command.ts';
import { sweepScratch } from '../../system/scratch.ts';
import { readNote, writeNote } from './notes.ts';
import type { CommonOptions } from './options.ts';

export interface TakeDownOptions extends CommonOptions {
  dryRun?: boolean | undefined;
  /** Whether the worktree's directory still carries the journal's id. */
  present: boolean;
  removing?: boolean;
  /** Asked only when there are teardown commands. */
  mayRunCommands?: () => Promise<boolean>;
}

async function runTeardownCommands(run: Run, { mayRunCommands }: TakeDownOptions): Promise<void> {
  const { journal } = run;
  const commands = readNote(journal, 'teardown') ?? [];
  if (commands.length === 0) return;
  if (!(await mayRunCommands?.())) {
    run.warnings.push({ kind: 'teardown-untrusted', subject: journal.worktree.name });
    return;
  }
  const { id, root, signal, output } = run.contextFor('setup');
  const env: Environment = (await import('./environment.ts')).projectEnvironment(journal)('.');
  // A killed `down` may have left one of them running.
  await stopOwned(`${id}/teardown`);
  for (const [index, command] of commands.entries()) {
    // A command that can never succeed must not make the worktree impossible to take down.
    await runProjectCommand(command, {
      cwd: root,
      env,
      owner: `${id}/teardown`,
      signal,
      onLine: output,
      hint: '',
    }).catch((error) => {
      signal?.throwIfAborted();
      const { message, output: lastLines } = asWtEnvError(error);
      run.warnings.push({ kind: 'teardown-failed', subject: message, detail: lastLines });
    });
    writeNote(journal, 'teardown', commands.slice(index + 1));
  }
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
  const { dryRun, present, removing, signal, onProgress } = options;
  const run = new Run(journal, {
    dryRun,
    present,
    removing,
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
    if (present) await runTeardownCommands(run, options);
    if (readNote(journal, 'values'))
      journal.write(['teardown', 'values'].map((note) => ({ note, value: undefined })));
  }
  const { id, root, commonDir } = journal.worktree;
  const [tracked] = await Promise.all([
    present && commonDir !== undefined && !removing ? listTracked(root) : undefined,
    dryRun || stopOwned(id),
  ]);
  await revertAll(run, new Set(tracked?.checkedOut));
  signal?.throwIfAborted();
  if (!dryRun && !run.unfinished) await reportListeners(run, ports);
  return run.outcome();
}
