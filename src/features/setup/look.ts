import { typedSqlCommands } from '../../frameworks/prisma.ts';
import { linkedOutput } from '../dependencies/packages/layout.ts';
import type { Round } from '../feature.ts';

export interface SetupFacts {
  /** The config's commands, then those that generate what an install leaves out of `node_modules`. */
  commands: string[];
}

export function lookAtSetup({ config, worktree: { root, source }, listings }: Round): SetupFacts {
  const { prismaDirectories } = listings.projectFiles;
  const isOursToFill =
    prismaDirectories.length > 0 &&
    config.install === 'auto' &&
    // Through a link, a generator would write into the main checkout.
    !config.symlink.some((path) => path.includes('node_modules')) &&
    linkedOutput(root, ['node_modules']) === undefined;
  const generators = isOursToFill ? typedSqlCommands(root, source, prismaDirectories, config.setup) : [];
  return { commands: [...config.setup, ...generators] };
}
