import { typedSqlCommands } from '../../frameworks/prisma.ts';
import { linkedOutput } from '../dependencies/packages/layout.ts';
import type { Round } from '../feature.ts';
import { findMigrationFolders, type MigrationFolder, readFolder } from './migrations/folders.ts';

export interface SetupFacts {
  /** The config's commands, then those that generate what an install leaves out of `node_modules`. */
  commands: string[];
  migrations: MigrationFolder[];
}

export function setupCommands({ config, worktree: { root, source }, listings }: Round): string[] {
  const { prismaDirectories } = listings.projectFiles;
  const isOursToFill =
    prismaDirectories.length > 0 &&
    config.install === 'auto' &&
    // Through a link, a generator would write into the main checkout.
    !config.symlink.some((path) => path.includes('node_modules')) &&
    linkedOutput(root, ['node_modules']) === undefined;
  const generators = isOursToFill ? typedSqlCommands(root, source, prismaDirectories, config.setup) : [];
  return [...config.setup, ...generators];
}

export function lookAtSetup(round: Round): SetupFacts {
  const commands = setupCommands(round);
  const earlier =
    round.previous?.round.facts.setup.migrations ?? round.journal.note('inputs')?.migrations ?? [];
  const migrations = findMigrationFolders(round.listings.tracked.checkedOut).map((path) =>
    readFolder(round.worktree.root, path, earlier, commands.length > 0),
  );
  return { commands, migrations };
}
