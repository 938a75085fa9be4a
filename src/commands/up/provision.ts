import { basename, join } from 'node:path';
import type { Effect, InstallEffect } from '../../effects/types.ts';
import type { Run, Standing } from '../../engine/run.ts';
import { planInstalls } from '../../plan/installs.ts';
import { findShared, findWarnings, unagreedDatabase } from '../../plan/still-shared.ts';
import { DEPENDENCY_DIRECTORIES } from '../../shared/installs.ts';
import type { SharedNotice } from '../../shared/notices.ts';
import { shellQuote } from '../../shared/shell-quote.ts';
import { findCompose, NoComposeError, refuseOldCompose } from '../../system/docker/compose.ts';
import { lstatIfPresent } from '../../system/files.ts';
import { type ResolvedStack, readNote, type Summary, writeNote } from '../support/notes.ts';
import { NO_CONTAINERS, provideContainers, recordProject } from './containers.ts';
import { chooseLinks } from './links.ts';
import type { Survey } from './look.ts';
import type { Arrival } from './make-room.ts';
import { recordSummary, recordValues } from './record.ts';
import { fingerprintOf, resolveStack } from './stack.ts';
import { type Round, settleValues, worst } from './values-round.ts';

export interface Permission {
  /** Whether the branch's own code may run: install scripts, `setup`, Compose services. */
  trusted: boolean;
  /** Whether a person asked, rather than a hook. */
  typed: boolean;
}

interface Settled {
  survey: Survey;
  round: Round;
  stack: ResolvedStack | undefined;
}

/** Gives Compose's program, or nothing when the worktree must do without. */
async function usableCompose(run: Run, { facts, compose }: Survey): Promise<string[] | undefined> {
  if (!run.includes('compose')) return undefined;
  try {
    const { program, version } = await findCompose();
    refuseOldCompose(version);
    return program;
  } catch (error) {
    // A project may have a Compose file that this developer never uses.
    const isOptional =
      error instanceof NoComposeError && facts.config.compose && !facts.config.compose.stated;
    if (isOptional) run.warnings.push({ kind: 'no-docker', subject: compose?.files[0] ?? '' });
    else run.fail('compose', error);
    return undefined;
  }
}

/** Compose's model needs the env files and they need its ports, so a new model takes a second round. */
async function settle(
  run: Run,
  survey: Survey,
  lookAgain: () => Promise<Survey>,
  links: Effect[],
  arrivals: Arrival[],
): Promise<Settled> {
  const { facts, compose } = survey;
  const known = compose && readNote(run.journal, 'stack');
  const fingerprint = compose && fingerprintOf(facts, compose, readNote(run.journal, 'values')?.names ?? []);
  const program = known?.fingerprint === fingerprint ? undefined : await usableCompose(run, survey);
  const first = await settleValues(run, survey, known?.model, links, arrivals, program === undefined);
  if (!compose || !fingerprint || !program) return { survey, round: first, stack: known };

  await first.databases;
  const model = await run.attempt('compose', async () => {
    const resolving = resolveStack(facts, compose, program, first, run.options.signal);
    // In a dry run the env files that the model needs may not be there yet.
    return run.options.dryRun ? resolving.catch(() => undefined) : resolving;
  });
  if (model === undefined) {
    await recordProject(run, first.project, known);
    return { survey, round: { ...first, databases: Promise.resolve('failed') }, stack: known };
  }
  const stack = { fingerprint, program, model };
  if (!run.options.dryRun) writeNote(run.journal, 'stack', stack);
  run.replan('databases');
  const current = await lookAgain();
  return { survey: current, round: await settleValues(run, current, model, links, [], true), stack };
}

function dependencyArrivals(run: Run, installs: InstallEffect[]): Arrival[] {
  const { root } = run.journal.worktree;
  return installs
    .filter(({ key }) => !run.journal.entries.has(key))
    .flatMap(({ install }) => install.outputs)
    .filter((path) => DEPENDENCY_DIRECTORIES.includes(basename(path)) && !lstatIfPresent(join(root, path)))
    .map((path) => ({ path: `${path}/`, step: 'install' }));
}

function warnOfLeftovers(run: Run, { survey, round }: Settled): void {
  const { source } = run.journal.worktree;
  for (const { kind, label } of run.unplanned())
    if (kind === 'database') run.warnings.push({ kind: 'unused', subject: label });
  for (const path of round.needs.databases.wanted.length > 0 ? survey.uploads : []) {
    run.warnings.push({
      kind: 'starts-empty',
      subject: path,
      command: `cp -a ${shellQuote(join(source, path, '.'))} ${shellQuote(path)}`,
    });
  }
}

/** Every step after `sparse`. Those that do not depend on each other run together. */
export async function provision(
  run: Run,
  firstSurvey: Survey,
  lookAgain: () => Promise<Survey>,
  { trusted, typed }: Permission,
): Promise<Summary> {
  const { config } = firstSurvey.facts;
  const links = chooseLinks(run, config.symlink);
  const installs = planInstalls(firstSurvey.installs, { ...config, symlink: links.map(({ path }) => path) });
  const arrivals = dependencyArrivals(run, installs.finish);
  const prepared = run.apply(installs.prepare);
  let settled: Settled;
  try {
    settled = await settle(run, firstSurvey, lookAgain, links, arrivals);
  } catch (error) {
    await run.drain();
    throw error;
  }
  const { survey, round, stack } = settled;
  const { facts, compose } = survey;
  recordValues(run, facts, round);
  const containers =
    compose && stack ? await provideContainers(run, facts, compose, stack, round, trusted) : NO_CONTAINERS;
  const shared: SharedNotice[] = [
    ...findShared(facts, round.needs, round.env),
    ...links.map(({ path }): SharedNotice => ({ kind: 'linked-directory', subject: path })),
    ...containers.shared,
  ];
  const summary = recordSummary(run, facts, round, compose !== undefined, shared);
  run.warnings.push(...installs.notices, ...findWarnings(facts, round.needs, round.env, round.moves));
  if (trusted && run.includes('setup') && !run.options.dryRun)
    writeNote(run.journal, 'teardown', config.teardown);

  // The project's own code may migrate a database, so it waits until the env files carry the private names.
  const { wanted, inStack } = round.needs.databases;
  const isSafe = wanted.length + inStack.length === 0 || round.standing.env === 'in-place';
  const mayRun = trusted && isSafe;
  const data = Promise.all([round.databases, containers.filled]).then((standings) =>
    worst(...standings, round.standing.files),
  );
  const finishInstall = async (effect: InstallEffect): Promise<Standing> => {
    const runsScripts = !('scripted' in effect.install) || effect.install.scripted.length > 0;
    const before = worst(await prepared, runsScripts ? await data : 'in-place');
    return run.apply([effect], mayRun && before !== 'failed');
  };
  const installed = worst(...(await Promise.all([...installs.finish.map(finishInstall), data, prepared])));
  const started = installed === 'failed' ? installed : await containers.start();

  const unagreed = typed ? undefined : unagreedDatabase(shared);
  const setup: Effect[] =
    config.setup.length > 0
      ? [{ kind: 'setup', key: 'setup', step: 'setup', label: 'setup', commands: config.setup }]
      : [];
  const setupStanding = await run.apply(
    setup,
    mayRun && run.failures.length === 0 && started !== 'failed' && unagreed === undefined,
  );
  if (trusted && unagreed && setupStanding === 'left-out')
    run.warnings.push({ kind: 'setup-held-back', subject: unagreed, command: 'wt-env up' });
  const wouldRun =
    (installs.finish.length > 0 && run.includes('install')) || (setup.length > 0 && run.includes('setup'));
  if (trusted && !isSafe && wouldRun)
    run.warnings.push({ kind: 'held-back', subject: 'install and setup', command: 'wt-env up' });

  for (const stale of run.unplanned()) {
    if (stale.kind === 'compose-file' && run.includes('compose') && (!compose || round.overrides.length > 0))
      await run.revert(stale);
  }
  warnOfLeftovers(run, settled);
  return summary;
}
