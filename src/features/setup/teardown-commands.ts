import { readNote, writeNote } from '../../journal/notes.ts';
import type { Run } from '../../journal/scheduler.ts';
import { asWtEnvError } from '../../shared/errors.ts';
import { stopOwned } from '../processes/owned-processes.ts';
import { runProjectCommand } from '../processes/project-command.ts';

/** The command that was running when a teardown was cut short. */
export const BEGUN_NOTE = 'teardownBegun';

/** Runs the `teardown` commands that the last `up` recorded. Nothing that goes wrong with them blocks the rest. */
export async function runTeardownCommands(run: Run, isTrusted: () => Promise<boolean>): Promise<void> {
  const { journal } = run;
  const commands = readNote(journal, 'teardown') ?? [];
  if (commands.length === 0) return;
  if (!(await isTrusted().catch(() => false))) {
    run.warnings.push({ kind: 'teardown-untrusted', subject: journal.worktree.name });
    return;
  }
  const { id, root, signal, output } = run.contextFor('setup');
  const { projectEnvironment } = await import('../env/environment.ts');
  const { lostValues } = await import('../env/restore-values.ts');
  const owner = `${id}/teardown`;
  // A killed `down` may have left one of them running.
  await stopOwned(owner, root);
  // They may read the env files themselves, and delete what those name.
  const overwritten = lostValues(journal, root);
  await run.apply(journal.effectsOf('env-file').filter(({ path }) => overwritten.includes(path)));
  const lost = lostValues(journal, root);
  for (const [index, command] of commands.entries()) {
    const skip = (detail: string): void =>
      void run.warnings.push({ kind: 'teardown-skipped', subject: command, detail });
    try {
      if (lost.length > 0) skip(`${lost.join(', ')} points at the main checkout again`);
      else if (run.options.force && journal.note(BEGUN_NOTE) === command)
        skip('it did not end the last time');
      else {
        const env = projectEnvironment(journal)('.');
        journal.setNote(BEGUN_NOTE, command);
        await runProjectCommand(command, { cwd: root, env, owner, signal, onLine: output, hint: '' });
      }
    } catch (error) {
      signal?.throwIfAborted();
      const { message, output: lastLines } = asWtEnvError(error);
      run.warnings.push({ kind: 'teardown-failed', subject: message, detail: lastLines });
    }
    writeNote(journal, 'teardown', commands.slice(index + 1));
  }
}
