import { mergePlans, type Plan, type Resource, type Task } from '../../journal/plan.ts';
import { OVERRIDE_TASKS } from '../compose/plan.ts';
import { decide } from '../env/plan/decisions.ts';
import type { Round } from '../feature.ts';
import type { Notice } from '../notices.ts';
import { awaitingEdit } from '../refusal/obstacle.ts';
import { obstaclesOf } from '../refusal/plan.ts';
import type { SetupFacts } from './look.ts';
import { digestOfAll } from './migrations/folders.ts';

export const HELD_BACK: Notice = { kind: 'held-back', subject: 'install and setup', command: 'wt-env up' };

/** A database that `setup` could change in the main checkout too, without the user having agreed to that. */
export const unagreedDatabase = (resources: Resource[]): string | undefined =>
  resources.find(({ kind, fate }) => kind === 'database' && fate.is === 'shared' && !fate.isAgreed)?.name;

/** A `setup` that an earlier wt-env ran has no such digest. It gets one, and runs again, only when they change. */
function migrationsDigest(folders: SetupFacts['migrations'], { journal }: Round): string | undefined {
  const [ran] = journal.effectsOf('setup');
  const [now, before] = [folders, journal.note('inputs')?.migrations ?? folders].map(digestOfAll);
  return ran && ran.migrations === undefined && now === before ? undefined : now;
}

export function planSetup({ commands, migrations }: SetupFacts, round: Round): Plan {
  const { config, request, journal, facts } = round;
  const { env, overrides } = decide(round);
  const { tasks, resources } = mergePlans(round.plans);
  // Setup commands are not checked one by one, as those of `run` are, so they all wait for the edit.
  const unagreed =
    awaitingEdit(obstaclesOf(round))[0]?.name ?? (request.isTyped ? undefined : unagreedDatabase(resources));
  // With no override, a setup command's `docker compose` would mount the main checkout's named volumes.
  const needsOverride = facts.compose.compose !== undefined && !request.steps.includes('compose');
  const setup: Task = {
    name: 'setup',
    effects:
      commands.length > 0
        ? [
            {
              kind: 'setup',
              key: 'setup',
              step: 'setup',
              label: 'setup',
              commands,
              migrations: migrationsDigest(migrations, round),
            },
          ]
        : [],
    runsBranchCode: 'data',
    after: tasks.map(({ name }) => name),
    requires: needsOverride ? OVERRIDE_TASKS : [],
    stopsAtAnyFailure: true,
    isBlocked: unagreed !== undefined || (needsOverride && overrides.length === 0),
    whenLeftOut: unagreed ? { kind: 'setup-held-back', subject: unagreed, command: 'wt-env up' } : HELD_BACK,
  };
  const recordsTeardown = request.isTrusted && request.steps.includes('setup');
  return {
    tasks: [
      {
        name: 'teardown',
        notes: recordsTeardown ? { teardown: config.teardown, teardownBegun: undefined } : {},
      },
      setup,
      {
        name: 'old-setup',
        reverts: commands.length > 0 ? [] : journal.effectsOf('setup'),
        runsBranchCode: 'names',
      },
      // A setup script often copies the main checkout's env file over the worktree's.
      { name: 'env-files-again', effects: env.effects, after: ['setup'], requires: ['env-files'] },
    ],
  };
}
