import { dirname, join, resolve } from 'node:path';
import { loadConfig, readerOf } from '../config/load-config.ts';
import { applierFor } from '../features/applier.ts';
import { type ComposeArguments, parseComposeArguments } from '../features/compose/arguments.ts';
import { fileFlags, isRemote, NoComposeError } from '../features/compose/docker/compose.ts';
import { rememberUnswept } from '../features/compose/docker/unswept.ts';
import { subnets } from '../features/compose/effects/subnets.ts';
import { callsFolderIn, GUARD_PASS, OVERRIDE_HEADER, type Stack } from '../features/compose/model.ts';
import { PROJECT } from '../features/compose/plan/projects.ts';
import { subnetsOf } from '../features/compose/plan/stack-values.ts';
import { planProject } from '../features/compose/plan.ts';
import { type Call, readerIn, understandCall } from '../features/compose/route/call.ts';
import {
  namedProject,
  overrideOfCall,
  stackOfCall,
  unplannedPorts,
} from '../features/compose/route/isolate.ts';
import type { Round } from '../features/feature.ts';
import { allocationOf } from '../features/ports/allocation.ts';
import { claimedPort } from '../features/ports/effects/claimed-port.ts';
import { look } from '../features/provision.ts';
import { claimedPortEffect } from '../features/redirect/claimed-port.ts';
import { readTable } from '../features/redirect/table-file.ts';
import type { Journal } from '../journal/journal.ts';
import { Scheduler } from '../journal/scheduler.ts';
import { digest } from '../shared/digest.ts';
import { WtEnvError } from '../shared/errors.ts';
import { isLocalHost } from '../shared/local-host.ts';
import { completed } from '../shared/reports.ts';
import { currentEndpoint, dockerSelection, socketOf } from '../system/docker/endpoint.ts';
import { lstatIfPresent, readText, realPath } from '../system/files.ts';
import { writeAtomic } from '../system/landing.ts';
import { withPrivateParent } from '../system/state.ts';
import { type Checkout, findCheckout } from '../worktree/checkout.ts';
import { listFiles } from '../worktree/listings.ts';
import { openJournal } from '../worktree/open-journal.ts';
import { findSource } from '../worktree/source.ts';
import { inJournalOrBeside, recordPorts } from './claim-port.ts';

/** How to call Compose instead. */
export interface Route {
  args: string[];
  env: Record<string, string>;
}

const NEEDS_NO_PROJECT = /^(?:version|ls|help|completion|__complete.*)$/;
/** These only find containers by their project, so they can do without an override. */
const MAKES_NOTHING = /^(?:ps|exec|logs|port|top|events|stats|cp|attach)$/;

/** The provisioned worktree that holds the call's files, or else the one in which it runs. */
async function worktreeOf({ directory, files }: ComposeArguments, cwd: string) {
  const file = files[0] ?? process.env.COMPOSE_FILE?.split(':')[0];
  const named = resolve(cwd, directory ?? dirname(file ?? '.'));
  // An exported COMPOSE_FILE must not draw a call in the main checkout into a worktree.
  const places = directory || files[0] ? [named, cwd] : [cwd];
  for (const place of new Set(places)) {
    let checkout = lstatIfPresent(realPath(place))?.isDirectory() ? await findCheckout(place) : undefined;
    // A submodule belongs to the worktree around it.
    if (checkout?.role === 'main' && lstatIfPresent(join(checkout.root, '.git'))?.isFile())
      checkout = await findCheckout(dirname(checkout.root));
    const journal = checkout && openJournal(checkout);
    if (checkout && journal) return { checkout, journal };
  }
  return undefined;
}

/** What `up` would know, with no lock and no change. */
export async function lookAround(checkout: Checkout, journal: Journal): Promise<Round> {
  const source = await findSource(checkout, undefined, journal.worktree);
  const [listings, config] = await Promise.all([
    listFiles(checkout, source, undefined, journal.note('scan')),
    loadConfig(readerOf(checkout.root), source.root),
  ]);
  const request = { dryRun: true, steps: [], signal: undefined, isTrusted: false, isTyped: false };
  return look({ worktree: { ...journal.worktree, root: checkout.root }, journal, request, listings, config });
}

/**
 * Makes sure that teardown will visit the Docker engine of this call. `false` if that is another machine's, which
 * `up` has never seen: such a call deploys, and is left as it is.
 */
export async function recordEngine(checkout: Checkout, { journal, facts }: Round): Promise<boolean> {
  const effect = planProject({ ...facts.compose, selection: dockerSelection() }, journal);
  const [recorded] = journal.effectsOf('compose-project');
  const engines = (recorded && journal.resultOf(recorded)) ?? [];
  if (recorded?.selection === effect.selection && engines[0]?.answered) return true;
  const endpoint = await currentEndpoint();
  const isHere = socketOf(endpoint) || isLocalHost(URL.parse(endpoint.host)?.hostname ?? '');
  if (!isHere && !engines.some(({ host }) => host === endpoint.host)) return false;
  const { id, adminDir } = journal.worktree;
  const record = async (): Promise<void> => {
    const current = openJournal(checkout);
    if (!current) throw notProvisioned();
    const applier = applierFor(current, { keepsReady: true });
    await new Scheduler(applier, false).apply({ tasks: [{ name: 'compose-project', effects: [effect] }] });
    completed(applier.outcome());
    current.checkpoint();
  };
  await inJournalOrBeside(id, record, async () => {
    if (!engines.some(({ host }) => host === endpoint.host))
      rememberUnswept(effect.project, { ...endpoint, owner: { id, adminDir } });
  });
  return true;
}

const notProvisioned = (): WtEnvError =>
  new WtEnvError(
    "Compose did not run: this worktree has no ports of its own, and would take the main checkout's.",
    {
      hint: 'Run: wt-env up',
    },
  );

/** The app follows a claimed port, unless it is a database's: the app has a clone on the server that holds it now. */
async function claimPortsOf(checkout: Checkout, round: Round, stack: Stack): Promise<Record<number, number>> {
  const { journal } = round;
  const untouched = readTable(journal.worktree.id)?.untouched;
  const effects = unplannedPorts(round, stack).map((port) => claimedPortEffect(port, 'compose'));
  const followed = effects.filter(({ original }) => untouched && !untouched.includes(original));
  const claimed = followed.length > 0 ? await recordPorts(checkout, journal, followed) : [];
  const context = applierFor(journal, {}).contextFor('ports');
  for (const effect of effects.filter(({ original }) => !claimed.some(([port]) => port === original)))
    claimed.push([effect.original, await claimedPort.apply(effect, context, undefined)]);
  return Object.fromEntries(claimed);
}

/** A network that has a subnet keeps it, since containers may be using it. */
async function claimSubnetsOf(round: Round, stack: Stack): Promise<Record<string, string>> {
  const wanted = subnetsOf(round, [stack]);
  const granted = round.journal.resultOf(subnetsOf(round)) ?? {};
  const sizes = Object.entries(wanted.sizes).filter(([network]) => !granted[network]);
  if (sizes.length === 0) return granted;
  const context = applierFor(round.journal, {}).contextFor('compose');
  return {
    ...granted,
    ...(await subnets.apply({ ...wanted, sizes: Object.fromEntries(sizes) }, context, undefined)),
  };
}

/** Gives the project and the files in the way that the call did, since Compose treats flags and variables differently. */
function routeTo(
  args: ComposeArguments,
  call: Call,
  root: string,
  project: string,
  override?: string,
): Route {
  const files = [...call.files, override ?? []].flat();
  const hasFlags = args.files.length > 0;
  const flag = (name: string, value: string | undefined): string[] => (value ? [name, value] : []);
  const list = files.map((file) => (isRemote(file) ? file : resolve(root, file)));
  const isPiped = call.directory !== dirname(call.files[0] ?? '') && files.length > 0;
  return {
    args: [
      ...args.options,
      ...args.envFiles.flatMap((file) => ['--env-file', file]),
      ...flag('--project-directory', args.directory ?? (isPiped ? resolve(root, call.directory) : undefined)),
      ...flag('--project-name', args.project && project),
      ...(hasFlags ? fileFlags(root, files) : []),
      ...args.rest,
    ],
    env: {
      [PROJECT]: project,
      ...(files.length > 0 && { [GUARD_PASS]: '1' }),
      ...(files.length > 0 &&
        !hasFlags && { COMPOSE_FILE: list.join(process.env.COMPOSE_PATH_SEPARATOR || ':') }),
    },
  };
}

/** Turns a call of Compose into one for the worktree's own stack. `undefined` leaves it as it is. */
export async function routeCompose(words: string[], from = '.'): Promise<Route | undefined> {
  const args = parseComposeArguments(words);
  const cwd = realPath(resolve(from));
  const [subcommand] = args.rest;
  const found = subcommand && !NEEDS_NO_PROJECT.test(subcommand) && (await worktreeOf(args, cwd));
  if (!found) return undefined;
  const { checkout, journal } = found;
  const { root, adminDir } = checkout;
  const call = understandCall(args, cwd, process.env, journal, checkout);
  if (call.files.length === 0 && call.name === undefined) return undefined;

  // Scripts such as Sail's make several of these calls for one command, so each call's project is remembered.
  const texts = [...call.files, ...call.envFiles].map(readerIn(root));
  const memory = join(callsFolderIn(adminDir), digest(JSON.stringify([call, texts, dockerSelection()])));
  const remembered = MAKES_NOTHING.test(subcommand) && readText(memory);
  if (remembered) return routeTo(args, call, root, remembered);

  const round = await lookAround(checkout, journal);
  if (round.config.compose === false || !(await recordEngine(checkout, round))) return undefined;
  if (call.files.length === 0) return routeTo(args, call, root, namedProject(round, call.name ?? '', call));
  if (!allocationOf(journal)) throw notProvisioned();
  const stack = await stackOfCall(round, call).catch((error) => {
    if (!(error instanceof NoComposeError)) throw error;
  });
  if (!stack) {
    // Another program, such as podman-compose, gets the project's name, and still has to pass the guards.
    const project = call.name ? namedProject(round, call.name, call) : round.facts.compose.project;
    return { ...routeTo(args, call, root, project), env: { [PROJECT]: project } };
  }
  const [ports, granted] = [await claimPortsOf(checkout, round, stack), await claimSubnetsOf(round, stack)];
  const override = overrideOfCall(round, stack, ports, granted);
  if (!override) throw notProvisioned();
  // Calls with other variables may run at the same time, so the text names the file.
  const file = join(callsFolderIn(adminDir), `${digest(override.text)}.yaml`);
  writeAtomic(withPrivateParent(file), `${OVERRIDE_HEADER}\n${override.text}`, 0o600);
  writeAtomic(memory, stack.project, 0o600);
  const route = routeTo(args, call, root, stack.project, file);
  return { ...route, env: { ...route.env, ...Object.fromEntries(override.reliedOn) } };
}
