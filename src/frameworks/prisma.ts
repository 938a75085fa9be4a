import { join } from 'node:path';
import type { Manifest } from '../features/dependencies/packages/manifest.ts';
import { readJson } from '../system/files.ts';
import type { Framework } from './framework.ts';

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

export const prisma = {
  name: 'Prisma',
  template: { name: 'prisma', isUsed, file },
} as const satisfies Framework;
