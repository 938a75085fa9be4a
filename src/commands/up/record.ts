import type { Run } from '../../engine/run.ts';
import type { Facts } from '../../plan/facts.ts';
import { startCommandOf } from '../../plan/start-commands.ts';
import { summarizeResources } from '../../plan/summary.ts';
import type { SharedNotice } from '../../shared/notices.ts';
import { type Summary, writeNote } from '../support/notes.ts';
import type { Round } from './values-round.ts';

/** Notes what `run`, `env` and the project's own commands will export. */
export function recordValues(run: Run, facts: Facts, { env, moves, standing }: Round): void {
  if (run.options.dryRun) return;
  const landed = standing.env === 'in-place';
  const files = env.project.files.map(({ path, directory, mode, role, variables }) => {
    const isReadAfresh = landed && (role === 'ignored' || role === 'alias');
    return {
      path,
      directory,
      mode,
      role,
      variables: isReadAfresh ? [] : variables.map(({ name, raw }) => ({ name, raw })),
    };
  });
  writeNote(run.journal, 'values', {
    names: env.names,
    files,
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
