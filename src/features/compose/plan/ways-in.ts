import { basename, join } from 'node:path';
import { listed } from '../../../shared/listed.ts';
import type { EnvFacts } from '../../env/facts.ts';
import type { Notice, SharedNotice } from '../../notices.ts';
import type { ComposeFiles, Stack } from '../model.ts';

/** Compose loads only the first override that it finds, and this name comes first. */
const FIRST_OVERRIDE = 'compose.override.yml';

/** The file through which a bare `docker compose` finds our override, when there is a name left for it. */
export function autoOverridePath({ directory, byName }: ComposeFiles): string | undefined {
  if (!byName || basename(byName.ownOverride?.path ?? '') === FIRST_OVERRIDE) return undefined;
  return join(directory, byName.ownOverride ? FIRST_OVERRIDE : 'compose.override.yaml');
}

/** `COMPOSE_FILE` works at the root only: from elsewhere Compose ignores it, or misreads its paths. */
export const usesFileVariable = ({ stated, foundByName, byName, directory }: ComposeFiles): boolean =>
  stated || (foundByName && byName?.ownOverride !== undefined && directory === '.');

/** Whether a bare `docker compose` loads no override. `amended` are the project's files that have our block. */
export function unsafeBareCall(compose: ComposeFiles, facts: EnvFacts, amended: string[]): SharedNotice[] {
  const dotEnv = facts.envFiles.find(({ path }) => path === join(compose.directory, '.env'));
  const isFixed = dotEnv?.role === 'tracked' && !amended.includes(dotEnv.path);
  const namesFiles = isFixed && dotEnv.variables.some(({ name }) => name === 'COMPOSE_FILE');
  const hasWay =
    (compose.foundByName && isLoadedByName(compose, amended)) || (usesFileVariable(compose) && !isFixed);
  const isUnsafe = (compose.foundByName || compose.stated) && (namesFiles || !hasWay);
  return isUnsafe ? [{ kind: 'bare-compose', subject: 'docker compose', command: 'wt-env compose up' }] : [];
}

/** Names the scripts and files that only a call through wt-env isolates. */
export function needsWrapper(stacks: Stack[], amended: string[], hasWrapper: boolean): Notice[] {
  const subjects = stacks.flatMap(({ id, compose, resolved }) => {
    const scripts = compose.calls
      .filter(({ isIsolated, files, project }) => !isIsolated && (files.length > 0 || project !== undefined))
      .map(({ file }) => file);
    const isLoaded =
      compose.stated ||
      (compose.foundByName && (id === '' || (resolved && isLoadedByName(compose, amended))));
    const isTyped = compose.isDevContainer || (!isLoaded && compose.calls.length === 0);
    return [
      ...scripts.filter((file) => file !== 'worktree.env.yaml'),
      ...(isTyped ? compose.files.slice(-1) : []),
    ];
  });
  const subject = listed([...new Set(subjects)]);
  return subjects.length > 0 ? [{ kind: hasWrapper ? 'compose-needs-run' : 'compose-script', subject }] : [];
}

const isLoadedByName = (compose: ComposeFiles, amended: string[]): boolean =>
  autoOverridePath(compose) !== undefined || amended.includes(compose.byName?.ownOverride?.path ?? '');

/** Warns when the project has its own `compose.override.yml`, so that only `COMPOSE_FILE` can load ours. */
export function rootOnlyWarnings(compose: ComposeFiles, amended: string[]): Notice[] {
  const subject = compose.byName?.ownOverride?.path ?? '';
  const isRootOnly = compose.foundByName && !isLoadedByName(compose, amended) && usesFileVariable(compose);
  return isRootOnly ? [{ kind: 'root-only-override', subject, detail: subject.replace(/yml$/, 'yaml') }] : [];
}
