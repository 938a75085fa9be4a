import type { Applier } from '../../journal/applier.ts';
import { Scheduler } from '../../journal/scheduler.ts';
import { asWtEnvError } from '../../shared/errors.ts';
import { stopOwned } from '../../system/processes/owned.ts';
import { lostValues } from '../../worktree/restore-values.ts';
import { runProjectCommand } from '../processes/project-command.ts';
import { withRedirect } from '../redirect/environment.ts';

/** Runs the `teardown` commands that the last `up` recorded. Nothing that goes wrong with them blocks the rest. */
export async function runTeardownCommands(
  applier: Applier,
  isTrusted: () => Promise<boolean>,
): Promise<void> {
  const { journal } = applier;
  const commands = journal.note('teardown') ?? [];
  if (commands.length === 0) return;
  if (!(await isTrusted().catch(() => false))) {
    applier.warnings.push({ kind: 'teardown-untrusted', subject: journal.worktree.name });
    return;
  }
  const { id, root, signal, output, environment } = applier.contextFor('setup');
  const owner = `${id}/teardown`;
  // A killed `down` may have left one of them running.
  await stopOwned(owner, root);
  // They may read the env files and drop the databases named there, so those must be the worktree's own.
  const overwritten = lostValues(journal, root);
  const effects = journal.effectsOf('env-file').filter(({ path }) => overwritten.includes(path));
  await new Scheduler(applier, true).apply({ tasks: [{ name: 'env-files', effects }] });
  const lost = lostValues(journal, root);
  for (const [index, command] of commands.entries()) {
    const skip = (detail: string): void =>
      void applier.warnings.push({ kind: 'teardown-skipped', subject: command, detail });
    try {
      if (lost.length > 0) skip(`${lost.join(', ')} points at the main checkout again`);
      else if (applier.options.force && journal.note('teardownBegun') === command)
        skip('it did not end the last time');
      else {
        const env = withRedirect(environment('.'), { id, root });
        journal.setNote('teardownBegun', command);
        await runProjectCommand(command, { cwd: root, env, owner, signal, onLine: output, hint: '' });
      }
    } catch (error) {
      signal?.throwIfAborted();
      const { message, output: lastLines } = asWtEnvError(error);
      applier.warnings.push({ kind: 'teardown-failed', subject: message, detail: lastLines });
    }
    journal.setNote('teardown', commands.slice(index + 1));
  }
}
