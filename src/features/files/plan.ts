import { join } from 'node:path';
import type { FileToCopy } from '../../config/types.ts';
import type { DatabaseChoices } from '../databases/plan/choose.ts';
import type { CopyFileEffect, DirectoryEffect, LinkDirectoryEffect } from '../effect-types.ts';

/** A plain copy of a live SQLite file can be torn, so the databases step takes those. */
export function planCopies(
  copies: FileToCopy[],
  { wanted }: DatabaseChoices,
  source: string,
  olderThan: number | undefined,
): CopyFileEffect[] {
  const databases = new Set(wanted.map((database) => database.source.name));
  return copies
    .filter(({ path }) => !databases.has(join(source, path.replace(/-(?:wal|shm|journal)$/, ''))))
    .map((copy) => ({
      kind: 'copy-file',
      key: `copy:${copy.path}`,
      step: 'files',
      label: copy.path,
      ...copy,
      olderThan,
    }));
}

export const planLink = (path: string, source: string): LinkDirectoryEffect => ({
  kind: 'link-directory',
  key: `link:${path}`,
  step: 'symlink',
  label: path,
  path,
  target: join(source, path),
});

export const planDirectory = (path: string, step: DirectoryEffect['step']): DirectoryEffect => ({
  kind: 'directory',
  key: `directory:${path}`,
  step,
  label: `${path}/`,
  path,
});
