import { dirname, join, resolve } from 'node:path';
import type { Effect } from '../../effects/types.ts';
import type { Journal } from '../../engine/journal.ts';
import { databaseKey } from '../../plan/databases/reference.ts';
import type { Setting } from '../../plan/env/view.ts';
import type { Notice } from '../../shared/notices.ts';
import { registeredRoot } from '../../system/git/worktrees.ts';
import { listAdminDirs } from '../../system/identity.ts';
import { addressesIn, envDirectories, presentSettings } from './present-values.ts';

/** A longer name, such as that of a clone of this clone, is another database. */
const mentions = (value: string, name: string): boolean =>
  value.split(/[^\w-]+/).some((word) => [name, `${name}_test`, `test_${name}`].includes(word));

function pointsAt(setting: Setting, checkout: string, effect: Effect, journal: Journal): boolean {
  const { name, value, file } = setting;
  if (effect.kind === 'compose-project') return name === 'COMPOSE_PROJECT_NAME' && value === effect.project;
  if (effect.kind === 'compose-data')
    return name === 'COMPOSE_PROJECT_NAME' && value === effect.command.project;
  if (effect.kind !== 'database') return false;
  const { source } = effect;
  if (source.engine === 'sqlite') {
    const path = value.replace(/^[\w+]+:|\?.*/g, '');
    return value.includes(effect.name) || resolve(checkout, file.directory, path) === effect.name;
  }
  if (source.engine !== 'redis') return mentions(value, effect.name);
  const own = databaseKey({ ...source, name: effect.name });
  return addressesIn(setting, journal, source).some((address) => databaseKey(address) === own);
}

/**
 * The worktree's databases and containers that another checkout's env files point at, by their effects' keys.
 * That checkout's data may be in them by now.
 */
export function findInUseElsewhere(journal: Journal): Map<string, Notice> {
  const { root, source, commonDir } = journal.worktree;
  const found = new Map<string, Notice>();
  const effects = (['database', 'compose-project', 'compose-data'] as const).flatMap((kind): Effect[] =>
    journal.effectsOf(kind),
  );
  if (effects.length === 0) return found;
  const siblings = commonDir ? listAdminDirs(commonDir).map((dir) => registeredRoot(dirname(dir))) : [];
  for (const checkout of [source, ...siblings.filter((sibling) => sibling !== root)]) {
    const settings = presentSettings(checkout, envDirectories(journal));
    for (const effect of effects.filter(({ key }) => !found.has(key))) {
      const user = settings.find((setting) => pointsAt(setting, checkout, effect, journal));
      const detail = user && `${user.name} in ${join(checkout, user.file.path)}`;
      if (detail) found.set(effect.key, { kind: 'in-use-elsewhere', subject: effect.label, detail });
    }
  }
  return found;
}
