import { randomInt } from 'node:crypto';
import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { digest, readText, writeAtomic } from './files.ts';
import { withLock } from './lock.ts';

const ID_LENGTH = 12;
const ID = new RegExp(`^[0-9a-z]{${ID_LENGTH}}$`);

export const isId = (text: string): boolean => ID.test(text);

export function randomId(): string {
  return Array.from({ length: ID_LENGTH }, () => randomInt(36).toString(36)).join('');
}

function readId(file: string): string | undefined {
  const id = readText(file)?.trim();
  return id !== undefined && isId(id) ? id : undefined;
}

function writeId(file: string, id: string): string {
  mkdirSync(dirname(file), { recursive: true, mode: 0o700 });
  writeAtomic(file, `${id}\n`);
  return id;
}

export const worktreeIdFile = (adminDir: string): string => join(adminDir, 'id');
export const readWorktreeId = (adminDir: string): string | undefined => readId(worktreeIdFile(adminDir));
export const writeWorktreeId = (adminDir: string, id: string): string =>
  writeId(worktreeIdFile(adminDir), id);

const repositoryIdFile = (repositoryDir: string): string => join(repositoryDir, 'repository');
export const readRepositoryId = (repositoryDir: string): string | undefined =>
  readId(repositoryIdFile(repositoryDir));

export async function ensureRepositoryId(repositoryDir: string): Promise<string> {
  const file = repositoryIdFile(repositoryDir);
  return readId(file) ?? withLock(`id-${digest(file)}`, () => readId(file) ?? writeId(file, randomId()));
}
