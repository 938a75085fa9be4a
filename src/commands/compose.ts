import { loadConfig, readerOf } from '../config/load-config.ts';
import { parseComposeArguments } from '../features/compose/arguments.ts';
import { composeLine, fileFlags, findCompose } from '../features/compose/docker/compose.ts';
import { foundByName } from '../features/compose/look/detect.ts';
import { type ComposeCommand, GUARD_PASS, overridePathIn } from '../features/compose/model.ts';
import { readerIn } from '../features/compose/route/call.ts';
import { environmentWith, worktreeValues } from '../features/env/environment.ts';
import { startInForeground } from '../features/processes/foreground.ts';
import { WtEnvError } from '../shared/errors.ts';
import { ancestorsOf } from '../shared/paths.ts';
import type { Exit } from '../shared/reports.ts';
import { writeAtomic } from '../system/landing.ts';
import { statePath, withPrivateParent } from '../system/state.ts';
import { type Checkout, openCheckout } from '../worktree/checkout.ts';
import { openJournal } from '../worktree/open-journal.ts';
import type { CommonOptions } from '../worktree/options.ts';
import { routeCompose } from './route/compose.ts';
import type { RunOptions } from './run.ts';
import { upWith } from './up.ts';

export type ComposeOptions = CommonOptions & Pick<RunOptions, 'onStart'>;

/** Brings the override up to date. `undefined` in the main checkout. */
async function refresh(checkout: Checkout, options: CommonOptions, namesFiles = false) {
  const report = await upWith(
    { ...options, only: ['files', 'ports', 'compose', 'env'] },
    { valuesOnly: true },
  );
  if (report.worktree === null) return undefined;
  const journal = openJournal(checkout);
  const command = journal && report.worktree.composeProject !== null ? journal.note('compose') : undefined;
  if (journal && (command || namesFiles)) return { journal, command };
  if (report.worktree.composeProject !== null) await findCompose();
  throw new WtEnvError(`wt-env manages no Compose file in ${checkout.root}.`, {
    hint: 'Name it in worktree.env.yaml: compose: { files: [PATH] }',
  });
}

/** The path of an up-to-date override, for `-f`. In the main checkout it is one that changes nothing. */
export async function composeOverride(options: CommonOptions = {}): Promise<string> {
  const checkout = await openCheckout(options.cwd);
  if (await refresh(checkout, options)) return overridePathIn(checkout.adminDir);
  const neutral = withPrivateParent(statePath('no-override.yaml'));
  writeAtomic(neutral, 'services: {}\n');
  return neutral;
}

/** Whether the command was typed where Compose finds other files by name than the first stack's. */
function isInOtherStack({ root, directory }: Checkout, command: ComposeCommand | undefined): boolean {
  const below = [directory, ...ancestorsOf(directory).toReversed()].filter((path) => path !== '.');
  const [base] = below.map((path) => foundByName(readerIn(root), path)).find(Boolean) ?? [];
  return base !== undefined && !command?.files.includes(base);
}

/** Runs `docker compose` for this worktree's project, with a fresh override. */
export async function compose(args: string[], { onStart, ...options }: ComposeOptions = {}): Promise<Exit> {
  const { cwd, signal } = options;
  const checkout = await openCheckout(cwd);
  const { files, project, directory, options: own, envFiles, rest } = parseComposeArguments(args);
  const namesFiles = files.length > 0;
  const start = (line: string[], env: NodeJS.ProcessEnv) =>
    startInForeground(line, { cwd, env, signal, onStart });
  const stack = await refresh(checkout, options, namesFiles);
  if (stack === undefined) {
    const config = (await loadConfig(readerOf(checkout.root), checkout.root)).compose;
    const stated = config && !namesFiles ? fileFlags(checkout.root, config.files ?? []) : [];
    return start([...(await findCompose()).program, ...stated, ...args], process.env);
  }
  const { journal, command } = stack;
  const env = environmentWith(
    worktreeValues(journal, checkout.root, '.', { mode: 'development', likelyMode: 'development' }),
  );
  const usesFirst = command && !namesFiles && !directory && !isInOtherStack(checkout, command);
  if (usesFirst && !project) {
    const program = [...command.program, ...own, ...envFiles.flatMap((file) => ['--env-file', file])];
    return start(composeLine({ ...command, program }, checkout.root, rest), { ...env, [GUARD_PASS]: '1' });
  }
  const call = [...(usesFirst ? fileFlags(checkout.root, command.files) : []), ...args];
  const route = await routeCompose(call, cwd);
  return start([...(await findCompose()).program, ...(route?.args ?? call)], { ...env, ...route?.env });
}
