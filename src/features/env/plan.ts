import type { RecordedValues } from '../../journal/notes.ts';
import type { Plan } from '../../journal/plan.ts';
import { amendedBy } from '../compose/plan/files.ts';
import { composeFilesOf } from '../compose/plan.ts';
import type { Round } from '../feature.ts';
import type { EnvFacts } from './facts.ts';
import { type Decisions, decide } from './plan/decisions.ts';
import { givenByShell } from './plan/overlays.ts';
import { findResources } from './plan/resources.ts';
import { exposedNames, isEditable } from './plan/uncarried.ts';
import { findWarnings } from './plan/warnings.ts';

/** What `run`, `env` and the project's own commands will export. `landed`: whether the env files have the values. */
function valuesNote(facts: EnvFacts, { env, moves, needs }: Decisions, landed: boolean): RecordedValues {
  const files = env.project.files.map(({ path, directory, mode, role, variables, loader, isOverlay }) => ({
    ...{ path, directory, mode, role, loader, isOverlay },
    variables: landed && isEditable({ role }) ? [] : variables.map(({ name, raw }) => ({ name, raw })),
  }));
  return {
    ...{ names: env.names, files, moves, apps: facts.apps, engineHint: facts.context.engineHint, landed },
    exposed: exposedNames(env.uncarried),
    fromShell: givenByShell(facts, needs),
  };
}

export function planEnv(facts: EnvFacts, round: Round): Plan {
  const decisions = decide(round);
  const { needs, env, moves } = decisions;
  const amended = amendedBy(composeFilesOf(round));
  const hasDatabases = needs.databases.wanted.length + needs.databases.inStack.length > 0;
  return {
    tasks: [
      {
        name: 'env-files',
        effects: env.effects,
        creates: env.effects
          .filter(({ key }) => !round.journal.entries.get(key)?.done)
          .map(({ path, step }) => ({ path, step })),
        makesPrivate: hasDatabases ? 'names' : undefined,
        // The override comes first, because `COMPOSE_FILE` may name it.
        after: ['ports', 'override', ...(round.facts.compose.toRead ? [] : ['redis-numbers'])],
        unlessFailed: ['ignore-rules'],
      },
      {
        name: 'values',
        requires: ['env-files'],
        notes: { values: valuesNote(facts, decisions, true) },
        fallbackNotes: { values: valuesNote(facts, decisions, false) },
      },
    ],
    // Compose reads its variables from the block that we add to a tracked file.
    resources: findResources(facts, needs, env).filter(
      ({ name, fate }) =>
        !(name.startsWith('COMPOSE_') && fate.is === 'shared' && amended.includes(fate.notice.detail ?? '')),
    ),
    warnings: findWarnings(facts, needs, env, moves),
  };
}
