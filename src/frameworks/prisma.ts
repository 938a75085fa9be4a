import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { Manifest } from '../features/dependencies/packages/manifest.ts';
import { readJson, realPath } from '../system/files.ts';
import type { Framework } from './framework.ts';
import { inDirectory } from './start-commands.ts';

/** Prisma 8 has no `generate`. The installed version counts, else the one that package.json asks for. */
function file(root: string): string {
  const { dependencies, devDependencies } = readJson<Manifest>(join(root, 'package.json')) ?? {};
  const installed = readJson<Manifest>(join(root, 'node_modules/prisma/package.json'));
  const version = installed?.version ?? devDependencies?.prisma ?? dependencies?.prisma;
  return Number(String(version).match(/\d+/)?.[0]) >= 8 ? 'prisma-8' : 'prisma';
}

const isUsed = (tracked: string[]): boolean =>
  tracked.includes('package.json') &&
  (tracked.includes('prisma/schema.prisma') || tracked.includes('prisma.config.ts'));

/**
 * Prisma's install script generates the client without its TypedSQL queries, since those need the database.
 * These commands add them, in each package for which the main checkout has them. `setup` may do so already.
 */
export function typedSqlCommands(
  root: string,
  source: string,
  schemaDirectories: string[],
  setup: string[],
): string[] {
  if (setup.some((command) => command.includes('--sql'))) return [];
  const hasQueries = (directory: string): boolean =>
    existsSync(
      join(realPath(join(source, directory, 'node_modules/@prisma/client')), '../../.prisma/client/sql'),
    );
  return schemaDirectories
    .filter(
      (directory) => existsSync(join(root, directory, 'sql')) && [dirname(directory), '.'].some(hasQueries),
    )
    .map((directory) => inDirectory(dirname(directory), 'npx --no prisma generate --sql'));
}

export const prisma = {
  name: 'Prisma',
  template: { name: 'prisma', isUsed, file },
} as const satisfies Framework;
