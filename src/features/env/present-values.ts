import { dirname, join } from 'node:path';
import type { Journal } from '../../journal/journal.ts';
import { orNothing } from '../../shared/or-nothing.ts';
import { listIfPresent } from '../../system/files.ts';
import type { DatabaseAddress } from '../databases/address.ts';
import { serverKey } from '../databases/plan/reference.ts';
import { referencesInSetting } from '../databases/plan/references.ts';
import { isEnvFile } from './file-names.ts';
import { databaseContext } from './look/database-context.ts';
import { inheritedSettings } from './plan/run-environment.ts';
import { EnvProject, plainEnvFile, type Setting, settingsOf } from './plan/view.ts';
import { parseAssignments, readEnvText } from './text.ts';
import type { EnvFile } from './types.ts';

/** The root-relative directories in which `up` found env files. */
export function envDirectories(journal: Journal): string[] {
  const recorded = journal.note('values')?.files.map(({ path }) => dirname(path));
  return [...new Set(['.', ...(recorded ?? journal.note('envDirectories') ?? [])])];
}

/** What a checkout's env files say now. An unreadable one is skipped, so that it cannot block a teardown. */
export function presentSettings(checkout: string, directories: string[]): Setting[] {
  const read = (path: string): EnvFile[] => [
    plainEnvFile(path, 'ignored', parseAssignments(readEnvText(join(checkout, path)) ?? '')),
  ];
  const files = directories
    .flatMap(
      (directory) =>
        orNothing(() => listIfPresent(join(checkout, directory)).map((name) => join(directory, name))) ?? [],
    )
    .filter(isEnvFile)
    .flatMap((path) => orNothing(() => read(path)) ?? []);
  return orNothing(() => settingsOf(new EnvProject(files, {}))) ?? [];
}

export function addressesIn(
  setting: Setting,
  journal: Journal,
  { engine }: DatabaseAddress,
): DatabaseAddress[] {
  const { root, source } = journal.worktree;
  const references = referencesInSetting(setting, databaseContext(root, source, [], engine));
  return references.map(({ address }) => address);
}

/** Gives the other logins for a server that the main checkout, the worktree and the shell have now. */
export const presentLogins =
  (journal: Journal) =>
  (recorded: DatabaseAddress): DatabaseAddress[] => {
    const { root, source } = journal.worktree;
    const settings = [
      ...[source, root].flatMap((checkout) => presentSettings(checkout, envDirectories(journal))),
      ...inheritedSettings(process.env),
    ];
    const loginOf = ({ user, password }: DatabaseAddress): string => JSON.stringify([user, password]);
    const logins = new Map(
      settings
        .flatMap((setting) => addressesIn(setting, journal, recorded))
        .filter((address) => serverKey(address) === serverKey(recorded))
        .map((address) => [loginOf(address), address]),
    );
    logins.delete(loginOf(recorded));
    return [...logins.values()];
  };
