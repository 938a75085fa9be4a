import { basename, join } from 'node:path';
import type { ComposeFileEffect } from '../../effects/types.ts';
import { type ComposeFiles, type ComposeModel, OVERRIDE_HEADER } from '../../shared/compose-model.ts';
import type { Notice, SharedNotice } from '../../shared/notices.ts';
import type { Facts } from '../facts.ts';
import { unsafeScripts } from './scripts.ts';

/** Compose loads only the first override that it finds, and this name comes first. */
const FIRST_OVERRIDE = 'compose.override.yml';

/** The file through which a bare `docker compose` finds our override, when there is a name left for it. */
export function autoOverridePath({ foundByName, directory, ownOverride }: ComposeFiles): string | undefined {
  if (!foundByName || basename(ownOverride?.path ?? '') === FIRST_OVERRIDE) return undefined;
  return join(directory, ownOverride ? FIRST_OVERRIDE : 'compose.override.yaml');
}

export function planOverrideFiles(compose: ComposeFiles, override: string): ComposeFileEffect[] {
  const path = autoOverridePath(compose);
  const effect = (key: string, label: string, content: string, place?: string): ComposeFileEffect => ({
    kind: 'compose-file',
    key,
    step: 'compose',
    label,
    path: place,
    content: `${OVERRIDE_HEADER}\n${content}`,
  });
  // Ours hides the project's own override from Compose, so it starts with a copy of that.
  const own = compose.ownOverride ? `${compose.ownOverride.text}\n---\n` : '';
  return [
    effect('compose-file', 'override', override),
    ...(path ? [effect(`compose-file:${path}`, path, own + override, path)] : []),
  ];
}

/** `COMPOSE_FILE` serves at the root only: from elsewhere Compose ignores it, or misreads its paths. */
export const usesFileVariable = ({ stated, ownOverride, directory }: ComposeFiles): boolean =>
  stated || (ownOverride !== undefined && directory === '.');

/** The ways of calling Compose that would still reach the main checkout's stack. */
export function unsafeWaysIn(compose: ComposeFiles, model: ComposeModel, facts: Facts): SharedNotice[] {
  const dotEnv = facts.envFiles.find(({ path }) => path === join(compose.directory, '.env'));
  const isTracked = dotEnv?.role === 'tracked';
  const pinsProject =
    isTracked &&
    dotEnv.variables.some(({ name }) => name === 'COMPOSE_PROJECT_NAME' || name === 'COMPOSE_FILE');
  const hasWay = autoOverridePath(compose) !== undefined || (usesFileVariable(compose) && !isTracked);
  const isBareUnsafe = (compose.foundByName || compose.stated) && (pinsProject || !hasWay);
  const bare: SharedNotice[] = isBareUnsafe
    ? [{ kind: 'bare-compose', subject: 'docker compose', command: 'wt-env compose up' }]
    : [];
  // Somebody types `-f` for a file that Compose does not find, and that nothing in the project names.
  const isTyped = !compose.foundByName && !compose.stated && !compose.isScripted;
  const typed: SharedNotice[] = isTyped
    ? [{ kind: 'typed-file', subject: compose.files[0] ?? '', command: 'wt-env compose up' }]
    : [];
  const scripts = unsafeScripts(compose, model);
  const others = compose.others.filter(({ path }) => !scripts.some(({ subject }) => subject === path));
  return [
    ...bare,
    ...typed,
    ...scripts,
    ...others.map(({ path }): SharedNotice => ({ kind: 'other-stack', subject: path })),
  ];
}

/** The project has taken the one name that Compose prefers, which leaves only `COMPOSE_FILE`. */
export function rootOnlyWarnings(compose: ComposeFiles): Notice[] {
  const { ownOverride } = compose;
  const isRootOnly = ownOverride && autoOverridePath(compose) === undefined && usesFileVariable(compose);
  const renamed = ownOverride?.path.replace(/\.yml$/, '.yaml') ?? '';
  return isRootOnly ? [{ kind: 'root-only-override', subject: ownOverride.path, detail: renamed }] : [];
}
