import { loadConfig, readerOf } from '../config/load-config.ts';
import { composeLine, fileFlags, findCompose } from '../features/compose/docker/compose.ts';
import { GUARD_PASS, overridePathIn } from '../features/compose/model.ts';
import { environmentWith, worktreeValues } from '../features/env/environment.ts';
import { startInForeground } from '../features/processes/foreground.ts';
import { WtEnvError } from '../shared/errors.ts';
import type { Exit } from '../shared/reports.ts';
import { writeAtomic } from '../system/landing.ts';
import { statePath, withPrivateParent } from '../system/state.ts';
import { type Checkout, openCheckout } from '../worktree/checkout.ts';
import { openJournal } from '../worktree/open-journal.ts';
import type { CommonOptions } from '../worktree/options.ts';
import type { RunOptions } from './run.ts';
import { upWith } from './up.ts';

export type ComposeOptions = CommonOptions & Pick<RunOptions, 'onStart'>;

/** Brings the override up to date. `undefined` in the main checkout. */
async function refresh(checkout: Checkout, options: CommonOptions) {
  const report = await upWith(
    { ...options, only: ['files', 'ports', 'compose', 'env'] },
    { valuesOnly: true },
  );
  if (report.worktree === null) return undefined;
  const journal = openJournal(checkout);
  const command = journal && report.worktree.composeProject !== null ? journal.note('compose') : undefined;
  if (journal && command) return { journal, command };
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

const TAKES_VALUE =
  /^(?:-f|-p|--(?:file|project-name|project-directory|profile|env-file|progress|ansi|parallel))$/;

/** Compose's own options come before its subcommand, where `-f` means something else. */
function splitArguments(args: string[]): { options: string[]; rest: string[]; namesFiles: boolean } {
  let count = 0;
  while (args[count]?.startsWith('-')) count += TAKES_VALUE.test(args[count] ?? '') ? 2 : 1;
  const options = args.slice(0, count);
  const namesFiles = options.some((option) => /^(?:-f|--file)/.test(option));
  return { options, rest: args.slice(count), namesFiles };
}

/** Runs `docker compose` for this worktree's project, with a fresh override. */
export async function compose(args: string[], { onStart, ...options }: ComposeOptions = {}): Promise<Exit> {
  const { cwd, signal } = options;
  const checkout = await openCheckout(cwd);
  const { options: own, rest, namesFiles } = splitArguments(args);
  const stack = await refresh(checkout, options);
  const start = (line: string[], env: NodeJS.ProcessEnv) =>
    startInForeground(line, { cwd, env, signal, onStart });
  if (stack === undefined) {
    const config = (await loadConfig(readerOf(checkout.root), checkout.root)).compose;
    const files = config && !namesFiles ? fileFlags(checkout.root, config.files ?? []) : [];
    return start([...(await findCompose()).program, ...files, ...args], process.env);
  }
  const { journal, command } = stack;
  // Ours come last, so that neither `-p` nor `-f` can lead back to the main checkout's stack.
  const line = composeLine(
    { ...command, program: [...command.program, ...own], files: command.files.slice(namesFiles ? -1 : 0) },
    checkout.root,
    rest,
  );
  const env = environmentWith(
    worktreeValues(journal, checkout.root, '.', { mode: 'development', likelyMode: 'development' }),
  );
  return start(line, { ...env, [GUARD_PASS]: '1' });
}
