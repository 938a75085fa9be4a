import { join } from 'node:path';
import { listed } from '../../../shared/listed.ts';
import type { Notice } from '../../notices.ts';
import { migrateCommand } from './command.ts';
import { migrationsIn } from './folders.ts';

/**
 * By folder: the migrations that the main checkout had when its database was cloned, and those that the user has
 * been told of since. Part of the journal's format.
 */
export type KnownMigrations = Record<string, string[]>;

export const knownIn = (checkout: string, folders: string[]): KnownMigrations =>
  Object.fromEntries(folders.map((folder) => [folder, migrationsIn(join(checkout, folder))]));

export function unknownIn(root: string, folder: string, known: KnownMigrations): string[] {
  const names = new Set(known[folder]);
  return migrationsIn(join(root, folder)).filter((name) => !names.has(name));
}

/** One notice a command for the migrations that are not `known`, and what is known once those have been shown. */
export function findUnapplied(root: string, folders: string[], known: KnownMigrations) {
  const told = { ...known };
  const byCommand = new Map<string | undefined, string[]>();
  for (const folder of folders) {
    const names = unknownIn(root, folder, known);
    if (names.length === 0) continue;
    told[folder] = [...(known[folder] ?? []), ...names];
    const command = migrateCommand(root, folder);
    byCommand.set(command, [
      ...(byCommand.get(command) ?? []),
      ...names.map((name) => name.replace(/\/migration\.sql$/, '')),
    ]);
  }
  const notices = [...byCommand].map(
    ([command, names]): Notice => ({ kind: 'unapplied-migrations', subject: listed(names), command }),
  );
  return { notices, told };
}
