import type { Run, Standing } from '../journal/scheduler.ts';
import type { SharedNotice } from '../shared/notices.ts';
import type { Containers } from './compose/provide.ts';
import type { Effect, InstallEffect } from './effect-types.ts';
import { unagreedDatabase } from './env/plan/still-shared.ts';
import type { Settled } from './settle.ts';
import { worst } from './values-round.ts';

export interface Permission {
  /** Whether the branch's own code may run: install scripts, `setup`, Compose services. */
  trusted: boolean;
  /** Whether a person asked, rather than a hook. */
  typed: boolean;
}

interface Pending {
  installs: InstallEffect[];
  /** Settles once the dependency trees that can be reused are in place. */
  prepared: Promise<Standing>;
  containers: Containers;
  shared: SharedNotice[];
}

/** Runs the project's own code. It may migrate a database, so it waits until the worktree has its own. */
export async function runProjectCode(
  run: Run,
  { survey, round }: Settled,
  { installs, prepared, containers, shared }: Pending,
  { trusted, typed }: Permission,
): Promise<void> {
  const { needs, standing } = round;
  const hasOwnNames =
    needs.databases.wanted.length + needs.databases.inStack.length === 0 || standing.env === 'in-place';
  // A migration would create a missing database by itself, without our mark.
  const hasOwnData = round.databases.then((databases) => hasOwnNames && databases !== 'left-out');
  const data = Promise.all([round.databases, containers.filled]).then((standings) =>
    worst(...standings, standing.files),
  );
  const install = async (effect: InstallEffect): Promise<Standing> => {
    const runsScripts = !('scripted' in effect.install) || effect.install.scripted.length > 0;
    const before = worst(await prepared, runsScripts ? await data : 'in-place');
    const mayRun = runsScripts ? await hasOwnData : hasOwnNames;
    return run.apply([effect], trusted && mayRun && before !== 'failed');
  };
  const installed = worst(...(await Promise.all([...installs.map(install), data, prepared])));
  if (installed !== 'failed') await containers.start();

  const commands = survey.facts.config.setup;
  const setup: Effect[] =
    commands.length > 0 ? [{ kind: 'setup', key: 'setup', step: 'setup', label: 'setup', commands }] : [];
  const unagreed = typed ? undefined : unagreedDatabase(shared);
  // With no override, a setup command's `docker compose` would mount the main checkout's named volumes.
  const lacksOverride =
    survey.compose !== undefined && !run.includes('compose') && standing.override !== 'in-place';
  const isSafe = (await hasOwnData) && !lacksOverride;
  const setupStanding = await run.apply(
    setup,
    trusted && isSafe && run.failures.length === 0 && unagreed === undefined,
  );
  if (!trusted) return;
  const missesSetup = setupStanding === 'left-out' && run.includes('setup');
  const missesInstall = installed === 'left-out' && installs.length > 0 && run.includes('install');
  if (unagreed && missesSetup)
    run.warnings.push({ kind: 'setup-held-back', subject: unagreed, command: 'wt-env up' });
  if ((!isSafe && missesSetup) || (!(await hasOwnData) && missesInstall))
    run.warnings.push({ kind: 'held-back', subject: 'install and setup', command: 'wt-env up' });
}
