import { join, resolve } from 'node:path';
import type { Journal } from '../../journal/journal.ts';
import { orNothing } from '../../shared/or-nothing.ts';
import type { StaleReason } from '../../shared/reports.ts';
import { type EnvFileEffect, hasLostValues } from '../env/effects/env-file.ts';
import { judgeCopy } from '../files/look/updates.ts';
import { digestOfFolder, type MigrationFolder, stampOfFolder } from '../setup/migrations/folders.ts';
import { unknownIn } from '../setup/migrations/unapplied.ts';
import { digestOf, type Input, type Inputs, stampAt } from './inputs.ts';
import { deletedTrees, isInstalled } from './installed.ts';
import { hasMergeToCome, newFilesIn } from './main-files.ts';

const envEffect = (journal: Journal, path: string): EnvFileEffect | undefined =>
  journal.entries.get(`env-file:${path}`)?.effect as EnvFileEffect | undefined;

function changedInMain(journal: Journal, inputs: Inputs, root: string): string[] {
  const { source } = journal.worktree;
  const toMerge = inputs.envFiles.filter(({ path, main }) => {
    const effect = envEffect(journal, path);
    return (
      effect &&
      main !== undefined &&
      stampAt(join(source, path)) !== main &&
      hasMergeToCome(effect, root, source)
    );
  });
  return [
    ...toMerge.map(({ path }) => path),
    ...Object.keys(inputs.originals).filter((path) => judgeCopy(journal, root, path)),
    ...inputs.folders.flatMap((folder) => newFilesIn(folder, inputs.patterns, journal, root)),
  ];
}

/** A hand edit is no reason, unless it brings the main checkout's value back. */
function withoutValues(journal: Journal, { envFiles }: Inputs, root: string): string[] {
  return envFiles.flatMap(({ path, own }) => {
    const [stamp, effect] = [stampAt(join(root, path)), envEffect(journal, path)];
    if (!effect || stamp === own) return [];
    const isLost =
      stamp === '' ? effect.edits.length > 0 : hasLostValues(effect, root, journal.worktree.source);
    return isLost ? path : [];
  });
}

function changedMigrations({ migrations, known }: Inputs, root: string): string[] {
  const hasChanged = ({ path, digest }: MigrationFolder): boolean =>
    (digest !== undefined && digestOfFolder(join(root, path)) !== digest) ||
    (known !== undefined && unknownIn(root, path, known).length > 0);
  return migrations
    .filter(
      (folder) => (known || folder.digest !== undefined) && stampOfFolder(root, folder) !== folder.stamp,
    )
    .filter(hasChanged)
    .map(({ path }) => path);
}

/**
 * Why `up` has work in a worktree whose last `up` finished. It starts no process, and reads only the files
 * whose stamps have changed. `root` is where the worktree is now.
 */
export function staleReasons(journal: Journal, root: string): StaleReason[] {
  const inputs = journal.note('inputs');
  if (!inputs) return [];
  const hasChanged = (input: Input): boolean => {
    const path = resolve(root, input.path);
    if (stampAt(path) === input.stamp) return false;
    return digestOf(input.kind, path) !== input.digest && !isInstalled(input, journal, root);
  };
  const changed = (kind: Input['kind']) => (): string[] =>
    inputs.files.filter((input) => input.kind === kind && hasChanged(input)).map(({ path }) => path);
  const finders: [StaleReason['kind'], () => string[]][] = [
    ['main-files', () => changedInMain(journal, inputs, root)],
    ['values', () => withoutValues(journal, inputs, root)],
    ['dependencies', () => [...changed('dependencies')(), ...deletedTrees(inputs, root)]],
    ['migrations', () => changedMigrations(inputs, root)],
    ['config', changed('config')],
    ['env', changed('env')],
    ['compose', changed('compose')],
  ];
  // What cannot be read is for `up` to report, and must not stop `run` or `ls`.
  return finders.flatMap(([kind, find]) => {
    const files = orNothing(find) ?? [];
    return files.length > 0 ? { kind, files } : [];
  });
}
