import type { Entry, Wiring } from '../host.ts';
import { isTable, type Path, type Syntax, valueAt } from './syntax.ts';

// What every installed command holds: the end of the words that find wt-env, and the start of its arguments.
const SIGNATURE = "' wt-env hook run ";
/** Ours runs after the project's script, which may copy env files in, and only if that succeeded. */
const AFTER_SUCCESS = '[ $? = 0 ] && ';
const JOINED_LINE = /\r?\n\[ \$\? = 0 \] && .*' wt-env hook run .*/g;

const isOurCommand = (text: string): boolean => text.includes(SIGNATURE);
const hasOurCommand = (value: unknown): boolean => commandsIn(value).length > 0;
const isEmpty = (value: unknown): boolean =>
  value === null || (typeof value === 'object' && Object.keys(value).length === 0);

export function entriesIn(data: unknown, path: Path = []): Entry[] {
  if (Array.isArray(data)) return data.filter(hasOurCommand).map((value) => ({ path, isItem: true, value }));
  if (isTable(data)) return Object.entries(data).flatMap(([key, value]) => entriesIn(value, [...path, key]));
  return hasOurCommand(data) ? [{ path, isItem: false, value: data }] : [];
}

interface Found {
  path: Path;
  text: string;
}

function commandsIn(data: unknown, path: Path = []): Found[] {
  if (typeof data === 'string') return isOurCommand(data) ? [{ path, text: data }] : [];
  return Object.entries(data ?? {}).flatMap(([key, value]) =>
    commandsIn(value, [...path, Array.isArray(data) ? Number(key) : key]),
  );
}

/** Whether the config holds these entries' commands, wherever in their lists, and no other of ours. */
export function holdsExactly(config: unknown, entries: Entry[]): boolean {
  const found = commandsIn(config);
  const keysOf = ({ path }: Found): string => path.filter((key) => typeof key === 'string').join();
  const isThere = (wanted: Found): boolean =>
    found.some((other) => keysOf(other) === keysOf(wanted) && other.text.includes(wanted.text));
  return (
    found.length === entries.length &&
    entries.flatMap(({ path, value }) => commandsIn(value, path)).every(isThere)
  );
}

/** Adds our command to the end of a script, but before a final `exit` or `exec`. */
function joined(script: string, command: string): string {
  const body = script.trimEnd();
  const at = body.match(/\r?\n(?:exit|exec)\b.*$/)?.index ?? body.length;
  return `${script.slice(0, at)}\n${AFTER_SUCCESS}${command}${script.slice(at)}`;
}

export function addEntry(
  syntax: Syntax,
  text: string,
  { path, isItem, value }: Entry,
  wiring: Wiring,
): string {
  const config = syntax.read(text);
  const wrongType = (at: Path, kind: string): Error => new Error(`${at.join('.') || 'it'} must be ${kind}`);
  for (const above of path.map((_key, depth) => path.slice(0, depth)))
    if (!isTable(valueAt(config, above) ?? {})) throw wrongType(above, 'a table of keys');
  const old = valueAt(config, path) ?? undefined;
  if (!isItem) {
    if (old !== undefined && typeof old !== 'string') throw wrongType(path, 'a string');
    return syntax.set(text, path, old?.trim() ? joined(old, `${value}`) : value);
  }
  if (old === undefined || Array.isArray(old)) return syntax.append(text, path, value);
  const first = wiring.asItem?.(old);
  if (first === undefined) throw wrongType(path, 'a list');
  return syntax.append(first === old ? text : syntax.set(text, path, first), path, value);
}

/** Keys that mean nothing without the command, or list of commands, beside them. */
const OWNS_ITS_TABLE = ['command', 'run', 'hooks'];

function removePruning(syntax: Syntax, text: string, path: Path): string {
  const above = path.slice(0, -1);
  if (above.length > 1 && OWNS_ITS_TABLE.includes(`${path.at(-1)}`))
    return removePruning(syntax, text, above);
  const rest = syntax.remove(text, path);
  return above.length > 0 && isEmpty(valueAt(syntax.read(rest), above))
    ? removePruning(syntax, rest, above)
    : rest;
}

/** Takes out our commands, and the lists and tables that held nothing else. */
export function removeEntries(syntax: Syntax, text: string): string {
  const [found] = commandsIn(syntax.read(text));
  if (found === undefined) return text;
  const { path } = found;
  const script = found.text.replace(JOINED_LINE, '');
  const isOnlyOurs = /^sh -c '[^'\n]*' wt-env hook run [^\n;&]*$/.test(script);
  const rest = isOnlyOurs ? removePruning(syntax, text, path) : syntax.set(text, path, script);
  if (rest === text || (!isOnlyOurs && isOurCommand(script)))
    throw new Error(`wt-env's command in ${path.join('.')} was edited, so remove it by hand`);
  return removeEntries(syntax, rest);
}
