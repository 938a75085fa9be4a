import type { Setting } from '../../env/plan/view.ts';
import type { Connection } from '../../env/types.ts';
import type { EngineName } from '../address.ts';
import { referenceWith } from './from-connection.ts';
import { familyOf, hasUnknownPart, referenceOfFamily } from './from-family.ts';
import { referenceInJson } from './from-json.ts';
import { referenceToSqlite, type SqlitePlaces } from './from-path.ts';
import { referencesInValue } from './from-url.ts';
import type { DatabaseReference } from './reference.ts';
import { hasUnknownAddress, isSecretReference, looksLikeDatabase } from './unread.ts';

export interface DatabaseContext extends SqlitePlaces {
  user: string;
  /** Whether a URL without a database's name gets one from the framework's config files, as in Rails. */
  namesInCode?: boolean;
  engineHint: EngineName | undefined;
}

/** What the framework's settings say beside this variable. A JDBC URL's login is also found in the variables beside it. */
function connectionOf({ name, value, view }: Setting): Connection | undefined {
  const stated = view.files.find(({ connection }) => connection?.variable === name)?.connection;
  if (stated || !/^(?:jdbc|r2dbc):/.test(value)) return stated;
  const beside = (...parts: string[]) =>
    parts
      .map((part) => view.value(name.replace(/(?:JDBC_?)?URL$/, part)))
      .find((found) => found && found !== value);
  return { user: beside('USERNAME', 'USER'), password: beside('PASSWORD', 'PASS') };
}

function findReferences(
  setting: Setting,
  context: DatabaseContext,
): DatabaseReference[] | 'unknown' | 'unread' {
  const { value } = setting;
  if (value === '') return [];
  const connection = connectionOf(setting);
  const completed =
    connection && !hasUnknownAddress(setting) && referenceWith(value, connection, context.user);
  if (completed) return [completed];
  const family = familyOf(setting);
  const named = (reference: DatabaseReference): DatabaseReference =>
    reference.assumedName && context.namesInCode
      ? { ...reference, address: { ...reference.address, name: '' } }
      : reference;
  const inValue = referencesInValue(value, context.user).map(named);
  const isFile = family?.engine === 'sqlite' && !isSecretReference(value) && !value.includes('://');
  const other = (): DatabaseReference | undefined =>
    referenceInJson(setting, context.engineHint) ?? referenceToSqlite(setting, isFile, context);
  const found = inValue.length > 0 ? inValue : [other() ?? []].flat();
  if (found.length > 0) return hasUnknownAddress(setting) ? 'unread' : found;
  if (family === undefined || isFile || value.includes(':memory:')) return [];
  // A value that is no plain name may hold a password, and must not be shown as a name.
  if (/[:;={]/.test(value) || hasUnknownAddress(setting) || hasUnknownPart(family) || family.foreignEngine)
    return 'unread';
  const reference = referenceOfFamily(setting, family, context.engineHint);
  return reference ? [reference] : 'unknown';
}

/** The databases whose addresses can be read from a setting. */
export function referencesInSetting(setting: Setting, context: DatabaseContext): DatabaseReference[] {
  const found = findReferences(setting, context);
  return typeof found === 'string' ? [] : found;
}

/**
 * The same, or why a setting that looks like a database has no address. `unknown`: it holds a database's name, but
 * nothing gives the engine. `unread`: its form cannot be parsed, or we have no driver for its engine.
 */
export function readDatabases(setting: Setting, context: DatabaseContext): ReturnType<typeof findReferences> {
  const found = findReferences(setting, context);
  return found.length === 0 && looksLikeDatabase(setting) ? 'unread' : found;
}
