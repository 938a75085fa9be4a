import type { EngineName } from '../../shared/database.ts';
import type { Setting } from '../env/view.ts';
import { familyOf, referenceOfFamily } from './from-family.ts';
import { referenceToSqlite, type SqlitePlaces } from './from-path.ts';
import { referencesInValue } from './from-url.ts';
import type { DatabaseReference } from './reference.ts';

export interface DatabaseClues extends SqlitePlaces {
  user: string;
  /** Whether the framework takes from its own settings the name that a URL leaves out. */
  namesInCode?: boolean;
  engineHint: EngineName | undefined;
}

/** `unknown`: the variable holds a database's name, but nothing says whose. */
export function referencesOf(setting: Setting, clues: DatabaseClues): DatabaseReference[] | 'unknown' {
  if (setting.value === '') return [];
  const inValue = referencesInValue(setting.value, clues.user);
  const named = (reference: DatabaseReference): DatabaseReference =>
    reference.assumedName && clues.namesInCode
      ? { ...reference, address: { ...reference.address, name: '' } }
      : reference;
  if (inValue.length > 0) return inValue.map(named);
  const family = familyOf(setting);
  const sqlite = referenceToSqlite(setting, family?.engine === 'sqlite', clues);
  if (sqlite) return [sqlite];
  if (family === undefined || family.engine === 'sqlite' || setting.value.includes(':')) return [];
  const reference = referenceOfFamily(setting, family, clues.engineHint);
  return reference ? [reference] : 'unknown';
}
