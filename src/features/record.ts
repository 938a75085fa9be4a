import { startCommandOf } from '../frameworks/start-commands.ts';
import { type Summary, writeNote } from '../journal/notes.ts';
import type { Run } from '../journal/scheduler.ts';
import type { SharedNotice } from '../shared/notices.ts';
import type { Facts } from './env/facts.ts';
import { givenByShell } from './env/plan/overlays.ts';
import { summarizeResources } from './env/plan/summary.ts';
import { exposedNames, isEditable } from './env/plan/uncarried.ts';
import type { Round } from './values-round.ts';

/** Notes what `run`, `env` and the project's own commands will export. */
export function recordValues(run: Run, facts: Facts, { env, moves, needs, standing }: Round): void {
  if (run.options.dryRun) return;
  const landed = standing.env === 'in-place';
  const files = env.project.files.map(({ path, directory, mode, role, variables, loader, isOverlay }) => {
    const isReadAfresh = landed && isEditable({ role });
    return {
      path,
      directory,
      mode,
      role,
      loader,
      isOverlay,
      variables: isReadAfresh ? [] : variables.map(({ name, raw }) => ({ name, raw })),
    };
  });
  writeNote(run.journal, 'values', {
    names: env.names,
    files,
    exposed: exposedNames(env.uncarried),
    fromShell: givenByShell(facts, needs),
    moves,
    apps: facts.apps,
    engineHint: facts.clues.engineHint,
    landed,
  });
}

export function recordSummary(
  run: Run,
  facts: Facts,
  round: Round,
  hasCompose: boolean,
  shared: SharedNotice[],
): Summary {
  const summary = {
    ...summarizeResources(facts, round.needs, round.moves),
    composeProject: hasCompose ? round.project : null,
    shared,
    start: facts.apps.map(startCommandOf),
  };
  if (!run.options.dryRun) writeNote(run.journal, 'summary', summary);
  return summary;
}
