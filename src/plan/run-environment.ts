import { isForProduction } from './databases/choose.ts';
import { databaseKey } from './databases/reference.ts';
import { type DatabaseClues, referencesOf } from './databases/references.ts';
import { type PathClues, pathSpans } from './env/paths.ts';
import { portSpans } from './env/rewrite.ts';
import { applySpans } from './env/spans.ts';
import { EnvProject, type Inherited, literalFile, type Setting, settingsOf } from './env/view.ts';
import { databaseSpans, type Moves } from './moves.ts';

const inheritedSettings = (inherited: Inherited): Setting[] =>
  settingsOf(new EnvProject([literalFile('the environment', 'default', inherited)], {}));

/** Set by whatever launched this command, such as `npm run`, and not by the user. */
const OF_THE_LAUNCHER =
  /^(?:npm_|PNPM_|BERRY_|SUDO_|BASH_FUNC_|WT_|(?:NODE_PATH|INIT_CWD|PROJECT_CWD|PATH)$)/;

export const usersOwn = (inherited: Inherited): Inherited =>
  Object.fromEntries(Object.entries(inherited).filter(([name]) => !OF_THE_LAUNCHER.test(name)));

export const shellSettings = (inherited: Inherited): Setting[] => inheritedSettings(usersOwn(inherited));

/** Inherited variables that name the main checkout's ports, databases or paths, pointed at the worktree's. */
export function redirectInherited(
  inherited: Inherited,
  moves: Moves,
  clues: DatabaseClues,
  paths?: PathClues,
): Map<string, string> {
  const redirected = new Map<string, string>();
  for (const setting of inheritedSettings(inherited).filter((candidate) => !isForProduction(candidate))) {
    const found = referencesOf(setting, clues);
    const references = found === 'unknown' ? [] : found;
    const spans = [
      ...portSpans(setting, moves.ports),
      ...references.flatMap((reference) =>
        databaseSpans(reference, moves.databases[databaseKey(reference.address)]),
      ),
      // The socket of a database's server stays where it is.
      ...(references.every(({ address }) => address.engine === 'sqlite') ? pathSpans(setting, paths) : []),
    ];
    if (spans.length > 0) redirected.set(setting.name, applySpans(setting.value, spans));
  }
  return redirected;
}
