import { readJson } from '../../system/files.ts';
import { landFile } from '../../system/landing.ts';
import { withLock } from '../../system/lock.ts';
import { statePath, withPrivateParent } from '../../system/state.ts';
import type { Table } from './table.ts';

export const tablePath = (id: string): string => statePath('redirect', 'tables', `${id}.json`);

export const readTable = (id: string): Table | undefined => readJson<Table>(tablePath(id));

/** The journal's lock is not enough: a server that `setup` starts claims its port while `up` holds that. */
export const withTableLock = <T>(id: string, work: () => T): Promise<T> => withLock(`table-${id}`, work);

export const writeTable = (id: string, table: Table): void =>
  landFile(withPrivateParent(tablePath(id)), JSON.stringify(table), 0o600);
