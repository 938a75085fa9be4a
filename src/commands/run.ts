import { environmentWith, worktreeValues } from '../features/env/environment.ts';
import { startInForeground } from '../features/processes/foreground.ts';
import { withRedirect } from '../features/redirect/environment.ts';
import { withSharedUrls } from '../features/redirect/shared-urls.ts';
import { stateNotice } from '../features/stale/state-notice.ts';
import { refuseKills } from '../features/tools/kills/refuse.ts';
import { projectDirectory } from '../frameworks/project-directory.ts';
import { takesPortFrom, withPortArguments } from '../frameworks/start-commands.ts';
import type { Journal } from '../journal/journal.ts';
import { UsageError } from '../shared/errors.ts';
import type { ReportedNotice } from '../shared/notices.ts';
import { usesPermissions } from '../shared/redirect-options.ts';
import type { Exit, RunMode, Started } from '../shared/reports.ts';
import type { Environment } from '../system/exec.ts';
import { ownerMark, withOwner } from '../system/processes/owned.ts';
import { type Checkout, openCheckout } from '../worktree/checkout.ts';
import { isInsideOwnCommand } from '../worktree/own-command.ts';
import { openProvisioned } from '../worktree/provisioned.ts';
import { refuseSharedData } from '../worktree/refuse-shared-data.ts';
import { restoreValues } from '../worktree/restore-values.ts';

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

const TEST_COMMAND =
  /(?:^|[ /:=])(?:test|tests|vitest|jest|mocha|playwright|phpunit|pest|rspec|pytest)(?:$|[ :;])/;
const MODE_VARIABLES = ['NODE_ENV', 'RAILS_ENV', 'APP_ENV', 'MIX_ENV'];

/** Adds the port as an argument, when the app ignores its port variable or that variable is not exported. */
function withPort(
  command: string[],
  journal: Journal,
  { root, directory }: Checkout,
  env: Environment,
): string[] {
  const app = journal
    .note('values')
    ?.apps.find(
      (candidate) =>
        (candidate.startsIn ?? candidate.directory) === directory && takesPortFrom(command, candidate),
    );
  if (app?.ownPort !== undefined) return withPortArguments(command, app, String(app.ownPort));
  if (app === undefined || (app.readsPort !== 'nowhere' && env[app.portVariable] !== undefined))
    return command;
  const development = worktreeValues(journal, root, app.directory, {
    mode: 'development',
    likelyMode: 'development',
    ownOnly: true,
  });
  const port = development.set.get(app.portVariable);
  return port === undefined ? command : withPortArguments(command, app, port);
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
  const restored = await restoreValues(checkout, found, { onNotice });
  const likelyMode =
    MODE_VARIABLES.some((name) => process.env[name] === 'test') || TEST_COMMAND.test(command.join(' '))
      ? 'test'
      : 'development';
  const directory = projectDirectory(command, checkout.directory);
  const valuesOf = (known: Journal) => worktreeValues(known, checkout.root, directory, { mode, likelyMode });
  const journal = await refuseSharedData(command, { ...checkout, directory }, restored, valuesOf);
  const { id } = journal.worktree;
  const trouble = !isInsideOwnCommand(id) && stateNotice(journal, checkout.root);
  if (trouble) onNotice?.(trouble);
  const values = valuesOf(journal);
  const plain = withOwner(environmentWith(withSharedUrls(values, journal, shared)), id);
  const env = usesPermissions(command) ? plain : withRedirect(plain, { id, root: checkout.root }, shared);
  refuseKills(command, checkout.directory, journal, env);
  const announce = (started: Started): void => onStart?.({ ...started, mark: ownerMark(id) });
  return startInForeground(withPort(command, journal, checkout, env), {
    cwd,
    env,
    signal,
    onStart: announce,
    ownership: { owner: id, root: checkout.root },
  });
}
