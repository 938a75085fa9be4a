import { statSync } from 'node:fs';
import { userInfo } from 'node:os';
import type { DatabaseClues } from '../../plan/databases/references.ts';
import type { EngineName } from '../../shared/database.ts';
import { unlessMissing } from '../../system/files.ts';

export function databaseClues(
  root: string,
  source: string,
  prismaDirectories: string[],
  engineHint: EngineName | undefined,
): DatabaseClues {
  const isFile = (path: string): boolean =>
    unlessMissing(() => statSync(path, { throwIfNoEntry: false }))?.isFile() ?? false;
  return {
    root,
    source,
    prismaDirectories,
    engineHint,
    isFile,
    user: process.env.PGUSER ?? process.env.USER ?? userInfo().username,
  };
}
