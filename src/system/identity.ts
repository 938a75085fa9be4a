import { randomInt } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { digest } from '../shared/digest.ts';
import { WtEnvError } from '../shared/errors.ts';
import { listIfPresent, readBytes } from './files.ts';
import { landFile } from './landing.ts';
import { withLock } from './lock.ts';

const ID_LENGTH = 12;
const ID = new RegExp(`^[0-9a-z]{${ID_LENGTH}}$`);

export const isId = (text: string): boolean => ID.test(text);

export function randomId(): string {
  return Array.from({ length: ID_LENGTH }, () => randomInt(36).toString(36)).join('');
}

/** A damaged id is an error, not `undefined`: a worktree without an id counts as removed, and loses its data. */
function readId(file: string): string | undefined {
  const id = readBytes(file)?.toString().trim();
  if (id === undefined || isId(id)) return id;
  throw new WtEnvError(`${file} is damaged: it holds no id.`, {
    hint: "Write the id back; it is in the first line of the worktree's journal.jsonl, in its git directory. With --force, `down`, `rm` and `gc` do that themselves.",
  });
}

function writeId(file: string, id: string): string {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  landFile(file, `${id}\n`, 0o644);
  return id;
}

export const worktreeIdFile = (adminDir: string): string => join(adminDir, 'id');
export const readWorktreeId = (adminDir: string): string | undefined => readId(worktreeIdFile(adminDir));
export const writeWorktreeId = (adminDir: string, id: string): string =>
  writeId(worktreeIdFile(adminDir), id);

/** Our folder in each linked worktree's git directory, whether or not it exists. */
export const listAdminDirs = (commonDir: string): string[] =>
  listIfPresent(join(commonDir, 'worktrees')).map((name) => join(commonDir, 'worktrees', name, 'wt-env'));

export const repositoryIdFile = (repositoryDir: string): string => join(repositoryDir, 'repository');
export const readRepositoryId = (repositoryDir: string): string | undefined =>
  readId(repositoryIdFile(repositoryDir));

export async function ensureRepositoryId(repositoryDir: string): Promise<string> {
  const file = repositoryIdFile(repositoryDir);
  return readId(file) ?? withLock(`id-${digest(file)}`, () => readId(file) ?? writeId(file, randomId()));
}
