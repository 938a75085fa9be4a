import { environmentWith, type WorktreeValues, worktreeValues } from '../features/env/environment.ts';
import { withRedirect } from '../features/redirect/environment.ts';
import { withSharedUrls } from '../features/redirect/shared-urls.ts';
import { stateNotice } from '../features/stale/state-notice.ts';
import { refuseKills } from '../features/tools/kills/refuse.ts';
import { projectDirectory } from '../frameworks/project-directory.ts';
import { takesPortFrom, withPortArguments } from '../frameworks/start-commands.ts';
import type { Journal } from '../journal/journal.ts';
import { usesPermissions } from '../shared/redirect-options.ts';
import type { RunMode } from '../shared/reports.ts';
import type { Environment } from '../system/exec.ts';
import { withOwner } from '../system/processes/owned.ts';
import type { Checkout } from './checkout.ts';
import type { RestoreOptions } from './options.ts';
import { isInsideOwnCommand } from './own-command.ts';
import { refuseSharedData } from './refuse-shared-data.ts';
import { restoreValues } from './restore-values.ts';

interface CommandOptions extends RestoreOptions {
  mode?: RunMode | undefined;
  shared?: number[] | undefined;
}

const TEST_COMMAND =
  /(?:^|[ /:=])(?:test|tests|vitest|jest|mocha|playwright|phpunit|pest|rspec|pytest)(?:$|[ :;])/;
const MODE_VARIABLES = ['NODE_ENV', 'RAILS_ENV', 'APP_ENV', 'MIX_ENV'];
/** Carries `run --mode` to the `dotnet` wrapper. */
export const MODE_VARIABLE = 'WT_ENV_MODE';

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

/** The values of the project and the mode that a command is for. It throws if they would not keep it off shared data. */
export async function valuesFor(
  command: string[],
  checkout: Checkout,
  found: Journal,
  mode: RunMode | undefined,
): Promise<{ journal: Journal; values: WorktreeValues }> {
  const likelyMode =
    MODE_VARIABLES.some((name) => process.env[name] === 'test') || TEST_COMMAND.test(command.join(' '))
      ? 'test'
      : 'development';
  const directory = projectDirectory(command, checkout.directory);
  const valuesOf = (known: Journal) => worktreeValues(known, checkout.root, directory, { mode, likelyMode });
  const journal = await refuseSharedData(command, { ...checkout, directory }, found, valuesOf);
  return { journal, values: valuesOf(journal) };
}

/** A command as `run` and `start` execute it in the checkout's directory. It throws if the command must not run. */
export async function prepareCommand(
  command: string[],
  checkout: Checkout,
  found: Journal,
  { mode, shared = [], onNotice }: CommandOptions,
): Promise<{ words: string[]; env: Environment }> {
  const restored = await restoreValues(checkout, found, { onNotice });
  const { journal, values } = await valuesFor(command, checkout, restored, mode);
  const { id } = journal.worktree;
  const trouble = !isInsideOwnCommand(id) && stateNotice(journal, checkout.root);
  if (trouble) onNotice?.(trouble);
  if (mode) values.set.set(MODE_VARIABLE, mode);
  const plain = withOwner(environmentWith(withSharedUrls(values, journal, shared)), id);
  const env = usesPermissions(command) ? plain : withRedirect(plain, { id, root: checkout.root }, shared);
  refuseKills(command, checkout.directory, journal, env);
  return { words: withPort(command, journal, checkout, env), env };
}
