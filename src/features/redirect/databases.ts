import { isOnThisMachine } from '../databases/address.ts';
import { ENGINES } from '../databases/engines.ts';
import type { Decisions } from '../env/plan/decisions.ts';
import type { TableDatabase } from './table.ts';

/** Every named database on this machine that the project is known to use, with what the worktree has in its place. */
export function tableDatabases({ needs, moves }: Decisions): TableDatabase[] {
  const rows = new Map<string, TableDatabase>();
  for (const resource of needs.databases.resources) {
    if (resource.form !== 'address') continue;
    const { fate, key, reference, setting } = resource;
    const { engine, port, name } = reference.address;
    if (ENGINES[engine].kind !== 'named' || !isOnThisMachine(reference.address) || name === '') continue;
    const ownName = fate.is === 'own' ? moves.databases[key] : name;
    const ownPort = fate.is === 'in-stack' || fate.is === 'private' ? (moves.ports[port] ?? port) : port;
    const id = `${engine} ${port} ${name}`;
    const insteadOf = setting.file.namedDatabase?.insteadOf ?? rows.get(id)?.insteadOf;
    // A production file may name the same database, which says nothing about the worktree's.
    if (ownName && ownPort && !(rows.has(id) && fate.is === 'shared'))
      rows.set(id, { engine, port, name, ownName, ownPort, ...(insteadOf && { insteadOf }) });
  }
  return [...rows.values()];
}
