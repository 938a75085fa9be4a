import { statSync } from 'node:fs';
import { userInfo } from 'node:os';
import { unlessMissing } from '../../../system/files.ts';
import type { EngineName } from '../../databases/address.ts';
import type { DatabaseContext } from '../../databases/plan/references.ts';

export function databaseContext(
  root: string,
  source: string,
  prismaDirectories: string[],
  engineHint: EngineName | undefined,
): DatabaseContext {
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
