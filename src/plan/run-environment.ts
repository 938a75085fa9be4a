import { isForProduction } from './databases/choose.ts';
import { databaseKey } from './databases/reference.ts';
import { type DatabaseClues, referencesOf } from './databases/references.ts';
import { portSpans } from './env/rewrite.ts';
import { applySpans } from './env/spans.ts';
import { EnvProject, type Inherited, literalFile, settingsOf } from './env/view.ts';
import { databaseSpans, type Moves } from './moves.ts';

/** Inherited variables that name the main checkout's ports or databases, pointed at the worktree's. */
export function redirectInherited(
  inherited: Inherited,
  moves: Moves,
  clues: DatabaseClues,
): Map<string, string> {
  const shell = literalFile('the environment', 'default', inherited);
  const redirected = new Map<string, string>();
  for (const setting of settingsOf(new EnvProject([shell], {})).filter(
    (candidate) => !isForProduction(candidate),
  )) {
    const references = referencesOf(setting, clues);
    const spans = [
      ...portSpans(setting, moves.ports),
      ...(references === 'unknown' ? [] : references).flatMap((reference) =>
        databaseSpans(reference, moves.databases[databaseKey(reference.address)]),
      ),
    ];
    if (spans.length > 0) redirected.set(setting.name, applySpans(setting.value, spans));
  }
  return redirected;
}
