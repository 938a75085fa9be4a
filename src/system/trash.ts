import { randomUUID } from 'node:crypto';
import { mkdirSync, renameSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { errorCode } from '../shared/errors.ts';
import { startDetached } from './background.ts';
import { exec } from './exec.ts';
import { listIfPresent, lstatIfPresent } from './files.ts';

const BESIDE = '.wt-env-trash-';

const trashFolder = (repositoryDir: string): string => join(repositoryDir, 'trash');

/** Takes a directory out of its place at once, and gives its new path. `deleteInBackground` then frees the space. */
export function moveToTrash(path: string, repositoryDir: string): string {
  const name = randomUUID();
  const [within, beside] = [join(trashFolder(repositoryDir), name), join(dirname(path), BESIDE + name)];
  try {
    mkdirSync(trashFolder(repositoryDir), { recursive: true, mode: 0o700 });
    renameSync(path, within);
    return within;
  } catch (error) {
    if (errorCode(error) !== 'EXDEV') throw error;
    renameSync(path, beside);
    return beside;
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
const DELETE = ['-c', 'rm -rf -- "$@" || { chmod -R u+rwX -- "$@"; rm -rf -- "$@"; }', 'sh'];

export function deleteInBackground(paths: string[]): void {
  if (paths.length > 0) startDetached('sh', [...DELETE, ...paths]);
}

/** Gives the paths that stay, because another user's files are in them. */
export async function deleteNow(paths: string[], signal: AbortSignal | undefined): Promise<string[]> {
  if (paths.length > 0) await exec('sh', [...DELETE, ...paths], { signal });
  return paths.filter((path) => lstatIfPresent(path));
}
