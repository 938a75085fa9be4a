import { basename, join } from 'node:path';
import { type Summary, writeNote } from '../journal/notes.ts';
import type { Run } from '../journal/scheduler.ts';
import type { SharedNotice } from '../shared/notices.ts';
import { shellQuote } from '../shared/shell-quote.ts';
import { lstatIfPresent } from '../system/files.ts';
import { amendedBy } from './compose/plan/files.ts';
import { NO_CONTAINERS, provideContainers } from './compose/provide.ts';
import { DEPENDENCY_DIRECTORIES } from './dependencies/installs.ts';
import { missingHooks } from './dependencies/packages/husky.ts';
import { planInstalls, sharedPackages } from './dependencies/plan.ts';
import type { InstallEffect } from './effect-types.ts';
import type { Survey } from './env/look.ts';
import { findShared } from './env/plan/still-shared.ts';
import { emptyCones, findWarnings } from './env/plan/warnings.ts';
import { lostValues } from './env/restore-values.ts';
import { chooseLinks } from './files/look/links.ts';
import type { Arrival } from './ignore/look.ts';
import { type Permission, runProjectCode } from './project-code.ts';
import { recordSummary, recordValues } from './record.ts';
import { type Settled, settle } from './settle.ts';
import { BEGUN_NOTE } from './setup/teardown-commands.ts';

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
      command: `cp -a ${shellQuote(`${join(source, path)}.`)} ${shellQuote(path)}`,
    });
  }
}

/** Every step after `sparse`. Those that do not depend on each other run together. */
export async function provision(
  run: Run,
  firstSurvey: Survey,
  lookAgain: () => Promise<Survey>,
  permission: Permission,
): Promise<Summary> {
  const { config } = firstSurvey.facts;
  const links = chooseLinks(run, config.symlink);
  const installs = planInstalls(firstSurvey.installs, { ...config, symlink: links.map(({ path }) => path) });
  const arrivals = dependencyArrivals(run, installs.finish);
  const settling = settle(run, firstSurvey, lookAgain, links, arrivals);
  await run.giveHeadStart('databases', settling);
  const prepared = run.apply(installs.prepare);
  const settled = await settling;
  const { survey, round, stack } = settled;
  const { facts, compose } = survey;
  recordValues(run, facts, round);

  const containers =
    compose && stack
      ? await provideContainers(run, facts, compose, stack, round, permission.trusted)
      : NO_CONTAINERS;
  const shared: SharedNotice[] = [
    ...findShared(facts, round.needs, round.env).filter(
      ({ subject, detail = '' }) =>
        !(subject.startsWith('COMPOSE_') && amendedBy(round.composeFiles).includes(detail)),
    ),
    ...links.map(({ path }): SharedNotice => ({ kind: 'linked-directory', subject: path })),
    ...sharedPackages(firstSurvey.installs),
    ...containers.shared,
  ];
  const summary = recordSummary(run, facts, round, compose !== undefined, shared);
  run.warnings.push(...installs.notices, ...findWarnings(facts, round.needs, round.env, round.moves));
  run.warnings.push(...survey.notices, ...emptyCones(config, survey.tracked));
  if (permission.trusted && run.includes('setup') && !run.options.dryRun) {
    writeNote(run.journal, 'teardown', config.teardown);
    run.journal.setNote(BEGUN_NOTE, undefined);
  }
  await runProjectCode(run, settled, { installs: installs.finish, prepared, containers, shared }, permission);
  if (!run.options.dryRun) run.warnings.push(...missingHooks(run.journal.worktree, firstSurvey.installs));
  // A project's own setup script often copies the main checkout's env file in.
  if (lostValues(run.journal, facts.identity.root).length > 0) await run.apply(round.env.effects);

  const hasCurrentOverride = run.includes('compose') && (!compose || round.overrides.length > 0);
  for (const stale of run.unplanned())
    if (stale.kind === 'compose-file' && hasCurrentOverride) await run.revert(stale);
  warnOfLeftovers(run, settled);
  return summary;
}
