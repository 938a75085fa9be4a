import { withoutFolder } from '../../shared/redirect-options.ts';
import type { Environment } from '../../system/exec.ts';
import { addedFolders, preloadOption } from '../../system/redirect-variables.ts';

/**
 * An activated shell exports a record of what it changed. The shells read it too, with builtins alone, so it is
 * plain text: triples of a name, our value and the user's, each field followed by `END`.
 *
 * A whole value is `+VALUE`, or empty when unset. It is put back only if it is still ours. The triples after it may
 * name our items in a list, each with its separator in front, for when the user has changed the list since.
 */
export const UNDO_VARIABLE = 'WT_ENV_CHANGES';

const END = '\x1f';

type Triple = [name: string, ours: string, theirs: string];

const field = (value: string | undefined): string => (value === undefined ? '' : `+${value}`);

/** Node reads bytes that are not UTF-8 as U+FFFD, so it could not give them back. */
export const canRecord = (value = ''): boolean => !value.includes(END) && !value.includes('\uFFFD');

function ourItems(name: string, ours: string, theirs = ''): Triple[] {
  if (name === 'NODE_OPTIONS') return [[name, ` ${preloadOption()}`, '']];
  const folder = addedFolders().get(name);
  const added: Triple[] = folder ? [[name, `:${folder}`, '']] : [];
  if (!name.endsWith('PATH') || theirs === '') return added;
  const [after = [], before = []] = [ours, theirs].map((list) =>
    (folder ? withoutFolder(list, folder) : list)?.split(':'),
  );
  const moved = (after.length === before.length ? after : []).flatMap((item, index): Triple[] =>
    item === before[index] ? [] : [[name, `:${item}`, `:${before[index]}`]],
  );
  return [...added, ...moved];
}

export function undoRecord(changes: Environment, own: Environment): string {
  return Object.entries(changes)
    .flatMap(([name, value]): Triple[] => [
      [name, field(value), field(own[name])],
      ...(value === undefined ? [] : ourItems(name, value, own[name])),
    ])
    .map((triple) => triple.join(END) + END)
    .join('');
}

/** Gives the environment back its user's own values, as leaving the worktree would. */
export function undo(env: Environment): void {
  const fields = env[UNDO_VARIABLE]?.split(END) ?? [];
  delete env[UNDO_VARIABLE];
  let restored: string | undefined;
  while (fields.length >= 3) {
    const [name, ours, theirs] = fields.splice(0, 3) as Triple;
    const [mark = ''] = ours;
    if (name === restored) continue;
    if (mark === ':' || mark === ' ') {
      const list = mark + env[name] + mark;
      if (list.includes(ours + mark)) env[name] = list.replace(ours + mark, () => theirs + mark).slice(1, -1);
    } else if (field(env[name]) === ours) {
      restored = name;
      if (theirs === '') delete env[name];
      else env[name] = theirs.slice(1);
    }
  }
}
