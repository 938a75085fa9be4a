import { basename, join } from 'node:path';
import type { EnvFacts } from '../../env/facts.ts';
import type { Notice, SharedNotice } from '../../notices.ts';
import type { ComposeFiles, ComposeModel, StackPlace } from '../model.ts';
import { unsafeScripts } from './scripts.ts';

/** Compose loads only the first override that it finds, and this name comes first. */
const FIRST_OVERRIDE = 'compose.override.yml';

/** The file through which a bare `docker compose` finds our override, when there is a name left for it. */
export function autoOverridePath({ directory, byName }: StackPlace): string | undefined {
  if (!byName || basename(byName.ownOverride?.path ?? '') === FIRST_OVERRIDE) return undefined;
  return join(directory, byName.ownOverride ? FIRST_OVERRIDE : 'compose.override.yaml');
}

/** `COMPOSE_FILE` works at the root only: from elsewhere Compose ignores it, or misreads its paths. */
export const usesFileVariable = ({ stated, foundByName, byName, directory }: ComposeFiles): boolean =>
  stated || (foundByName && byName?.ownOverride !== undefined && directory === '.');

/** The ways of calling Compose that load no override. `amended` are the project's files that have our block. */
export function unsafeWaysIn(
  compose: ComposeFiles,
  model: ComposeModel,
  facts: EnvFacts,
  amended: string[],
): SharedNotice[] {
  const dotEnv = facts.envFiles.find(({ path }) => path === join(compose.directory, '.env'));
  const isFixed = dotEnv?.role === 'tracked' && !amended.includes(dotEnv.path);
  const namesFiles = isFixed && dotEnv.variables.some(({ name }) => name === 'COMPOSE_FILE');
  const hasWay =
    (compose.foundByName && isLoadedByName(compose, amended)) || (usesFileVariable(compose) && !isFixed);
  const isBareUnsafe = (compose.foundByName || compose.stated) && (namesFiles || !hasWay);
  // Somebody types `-f` for a file that Compose does not find, and that nothing in the project names.
  const isTyped = !compose.foundByName && !compose.stated && !compose.isScripted;
  const notices: SharedNotice[] = [];
  const command = 'wt-env compose up';
  if (isBareUnsafe) notices.push({ kind: 'bare-compose', subject: 'docker compose', command });
  if (isTyped) notices.push({ kind: 'typed-file', subject: compose.files[0] ?? '', command });
  const scripts = unsafeScripts(compose, model);
  const others = compose.others.filter(({ path }) => !scripts.some(({ subject }) => subject === path));
  return notices.concat(
    scripts,
    others.map(({ path }) => ({ kind: 'other-stack', subject: path })),
  );
}

const isLoadedByName = (compose: ComposeFiles, amended: string[]): boolean =>
  autoOverridePath(compose) !== undefined || amended.includes(compose.byName?.ownOverride?.path ?? '');

/** Warns when the project has its own `compose.override.yml`, so that only `COMPOSE_FILE` can load ours. */
export function rootOnlyWarnings(compose: ComposeFiles, amended: string[]): Notice[] {
  const subject = compose.byName?.ownOverride?.path ?? '';
  const isRootOnly = compose.foundByName && !isLoadedByName(compose, amended) && usesFileVariable(compose);
  return isRootOnly ? [{ kind: 'root-only-override', subject, detail: subject.replace(/yml$/, 'yaml') }] : [];
}
