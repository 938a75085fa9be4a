import { expect, test } from 'vitest';
import { setupCommands } from '../../src/features/setup/look.ts';
import { Sandbox } from '../support/sandbox.ts';

const GENERATE = 'npx --no prisma generate --sql';
const GENERATED = { 'main/node_modules/.prisma/client/sql/index.js': '' };

test.each([
  ['the main checkout has generated them', GENERATED, { setup: ['migrate'] }, ['migrate', GENERATE]],
  ['it has not', {}, {}, []],
  ['the config does so', GENERATED, { setup: ['prisma generate --sql'] }, ['prisma generate --sql']],
  ['node_modules is linked', GENERATED, { symlink: ['node_modules'] }, []],
  ['nothing is installed', GENERATED, { install: false }, []],
])("setup and Prisma's TypedSQL queries, when %s", (_name, files, config, commands) => {
  const sandbox = new Sandbox().write({ 'tree/prisma/sql/search.sql': '', ...files });
  const round = {
    config: { setup: [], symlink: [], install: 'auto', ...config },
    worktree: { root: sandbox.file('tree'), source: sandbox.file('main') },
    listings: { projectFiles: { prismaDirectories: ['prisma'] } },
  };
  expect(setupCommands(round)).toEqual(commands);
});
