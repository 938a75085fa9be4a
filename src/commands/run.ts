import { startInForeground } from '../features/processes/foreground.ts';
import { UsageError } from '../shared/errors.ts';
import type { ReportedNotice } from '../shared/notices.ts';
import { sharedInTitle } from '../shared/redirect-options.ts';
import type { Exit, RunMode, Started } from '../shared/reports.ts';
import { ownerMark } from '../system/processes/owned.ts';
import { openCheckout } from '../worktree/checkout.ts';
import { prepareCommand } from '../worktree/prepare-command.ts';
import { openProvisioned } from '../worktree/provisioned.ts';

export interface RunOptions {
  cwd?: string | undefined;
  /** Exports this mode's values, also those that differ between development and tests. */
  mode?: RunMode | undefined;
  /** Ports at which this command reaches the main checkout's servers, and not the worktree's. */
  shared?: number[] | undefined;
  /** Ends the command. */
  signal?: AbortSignal | undefined;
  /** Told what the user should know before the command starts. */
  onNotice?: ((notice: ReportedNotice) => void) | undefined;
  onStart?: ((started: Started) => void) | undefined;
}

/** Runs a command with the worktree's values, on this process's input and output. */
export async function run(
  command: string[],
  { cwd, mode, shared = [], signal, onNotice, onStart }: RunOptions = {},
): Promise<Exit> {
  if (command.length === 0)
    throw new UsageError('There is no command to run.', { hint: 'For example: wt-env run -- npm run dev' });
  if (!shared.every((port) => Number.isInteger(port) && port >= 1 && port <= 65535))
    throw new UsageError('--shared takes port numbers.', {
      hint: 'For example: wt-env run --shared 4000 -- npm run dev',
    });
  const checkout = await openCheckout(cwd);
  const found = await openProvisioned(checkout);
  if (found === undefined) return startInForeground(command, { cwd, env: process.env, signal, onStart });
  const { words, env } = await prepareCommand(command, checkout, found, { mode, shared, onNotice });
  const { id } = found.worktree;
  const announce = (started: Started): void =>
    onStart?.({ ...started, mark: ownerMark(id) + sharedInTitle(shared) });
  return startInForeground(words, {
    cwd,
    env,
    signal,
    onStart: announce,
    ownership: { owner: id, root: checkout.root },
  });
}
