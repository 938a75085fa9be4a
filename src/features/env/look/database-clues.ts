import { statSync } from 'node:fs';
import { userInfo } from 'node:os';
import { unlessMissing } from '../../../system/files.ts';
import type { EngineName } from '../../databases/address.ts';
import type { DatabaseClues } from '../../databases/plan/references.ts';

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
