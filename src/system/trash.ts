import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { errorCode } from '../shared/errors.ts';
import { startDetached } from './background.ts';
import { listIfPresent } from './files.ts';

const BESIDE = '.wt-env-trash-';

export const trashFolder = (repositoryDir: string): string => join(repositoryDir, 'trash');

/** Takes a directory out of its place at once. `deleteInBackground` then frees the space. */
export function moveToTrash(path: string, repositoryDir: string): void {
  const name = randomUUID();
  try {
    mkdirSync(trashFolder(repositoryDir), { recursive: true, mode: 0o700 });
    renameSync(path, join(trashFolder(repositoryDir), name));
  } catch (error) {
    if (errorCode(error) !== 'EXDEV') throw error;
    renameSync(path, join(dirname(path), BESIDE + name));
  }
}

/** What killed deletions have left, in the repository's trash and beside worktrees in `folders`. */
export function listTrash(repositoryDir: string, folders: string[]): string[] {
  const within = (folder: string, prefix: string): string[] =>
    listIfPresent(folder)
      .filter((name) => name.startsWith(prefix))
      .map((name) => join(folder, name));
  return [...within(trashFolder(repositoryDir), ''), ...folders.flatMap((folder) => within(folder, BESIDE))];
}

/** Neither program follows a link. Read-only directories, as Go's module cache has, take a second pass. */
export function deleteInBackground(paths: string[]): void {
  if (paths.length > 0)
    startDetached('sh', [
      '-c',
      'rm -rf -- "$@" || { chmod -R u+rwX -- "$@"; rm -rf -- "$@"; }',
      'sh',
      ...paths,
    ]);
}
