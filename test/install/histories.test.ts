import {
  appendFileSync,
  lstatSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  statSync,
  utimesSync,
} from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { digest } from '../../src/shared/digest.ts';
import { LONG, PATIENCE } from '../reliability/support/effort.ts';
import { installedWorkspace, NODE_MANAGERS, output } from '../support/packages.ts';
import { lacks } from '../support/programs.ts';

const SEED = Number(process.env.WT_ENV_SEED ?? 1);
const HISTORIES = LONG ? 12 : 1;

const flags = (lockfileOnly, noScripts, noDev, frozen) => ({ lockfileOnly, noScripts, noDev, frozen });
const PNPM_FLAGS = flags(
  'install --lockfile-only',
  'install --ignore-scripts',
  'install --prod --config.confirmModulesPurge=false',
  // That cache would give it the path that `located` wrote down in the main checkout.
  'install --frozen-lockfile --config.sideEffectsCache=false',
);
/** Yarn 1 cannot write the lockfile alone, so it installs to a folder elsewhere. */
const COMMANDS = {
  npm: flags('install --package-lock-only', 'install --ignore-scripts', 'install --omit=dev', 'ci'),
  pnpm: PNPM_FLAGS,
  'pnpm-11': PNPM_FLAGS,
  'pnpm-12': PNPM_FLAGS,
  'yarn-classic': flags(
    'install --ignore-scripts --modules-folder ../elsewhere',
    'install --ignore-scripts',
    'install --production',
    'install --frozen-lockfile',
  ),
  yarn: flags(
    'install --mode=update-lockfile',
    'install --mode=skip-build',
    'workspaces focus --all --production',
    'install --immutable',
  ),
  bun: flags(
    'install --lockfile-only',
    'install --ignore-scripts',
    'install --production',
    'install --frozen-lockfile',
  ),
};

const installStep = fc.record({
  run: fc.constantFrom('install', 'lockfileOnly', 'noScripts', 'noDev', 'aborted'),
  fromScratch: fc.boolean(),
  tool: fc.constantFrom('1.0.0', '2.0.0', undefined),
  hasDevPackage: fc.boolean(),
});
const editStep = fc.record({
  edit: fc.constantFrom('append', 'keepDate', 'add', 'deleteFile', 'deletePackage'),
  of: fc.constantFrom('tool', 'built'),
});
const history = fc.array(
  fc.oneof({ arbitrary: installStep, weight: 2 }, editStep, fc.constant({ provision: true })),
  {
    minLength: 2,
    maxLength: LONG ? 6 : 3,
  },
);

async function runInstall(repo, manager, { run, fromScratch, tool, hasDevPackage }) {
  const manifest = JSON.parse(repo.read('package.json'));
  manifest.dependencies.tool = tool;
  manifest.devDependencies = hasDevPackage ? { located: '1.0.0' } : undefined;
  repo.write({ 'package.json': manifest });
  if (fromScratch) await output(repo, 'sh', '-c', 'rm -rf node_modules packages/*/node_modules');
  const args = (COMMANDS[manager.name][run] ?? 'install').split(' ');
  // The script of `built` kills its process group. An install may also fail on a tree that was edited.
  const options = run === 'aborted' ? { env: { ABORT_INSTALL: '1' }, detached: true } : {};
  const { status } = await repo.exec(manager.program, args, options);
  const mayLackLockfile = status !== 0 || run === 'noDev';
  if (mayLackLockfile) await output(repo, manager.program, ...COMMANDS[manager.name].lockfileOnly.split(' '));
  repo.commit();
}

async function editPackage(repo, manager, { edit, of }) {
  const file = repo.file(`node_modules/${of}/index.js`);
  if (!repo.has(`node_modules/${of}/index.js`)) return;
  // pnpm trusts a file in its store that changed within 100 ms of its download.
  await sleep(150);
  const { atime, mtime, nlink } = statSync(file);
  if (edit === 'add') repo.write({ [`node_modules/${of}/debug.js`]: '' });
  else if (edit === 'deleteFile') rmSync(file);
  else if (edit === 'deletePackage') rmSync(repo.file(`node_modules/${of}`), { recursive: true });
  // An edit through a hard link spoils the store for every install. Only pnpm notices, and only by the date.
  else if (nlink === 1 || (edit === 'append' && manager.program === 'pnpm'))
    appendFileSync(file, '// edited\n');
  if (edit === 'keepDate' && nlink === 1) utimesSync(file, atime, mtime);
}

/** The managers' records and marks. */
const NOT_COMPARED = /^\.(wt-env\.json|package-lock\.json|modules\.yaml|pnpm-.*|yarn-.*|cache)$/;

/** A line for each file and link of a checkout's trees, with the checkout's own path taken out. */
function contentsOf(checkout) {
  const describePath = (path) => {
    const file = checkout.file(path);
    const stats = lstatSync(file, { throwIfNoEntry: false });
    // pnpm's frozen install alone omits a package's shim for its own program, and a second link to `lib`.
    if (!stats || /\/tool\/node_modules\/\.bin$|\.pnpm\/node_modules\/lib$/.test(path)) return [];
    if (stats.isSymbolicLink()) return `${path} -> ${readlinkSync(file)}`;
    if (stats.isDirectory())
      return readdirSync(file).flatMap((name) =>
        NOT_COMPARED.test(name) ? [] : describePath(`${path}/${name}`),
      );
    const text = readFileSync(file, 'utf8').replaceAll(checkout.path, 'ROOT');
    // Its shims differ with the way that it met the program, but none may name another checkout.
    const content = path.includes('/.bin/') ? text.includes(checkout.sandbox.path) : digest(text);
    return `${path} ${content} ${stats.mode & 0o100}`;
  };
  return ['.', 'packages/app', 'packages/lib'].flatMap((directory) =>
    describePath(`${directory}/node_modules`),
  );
}

for (const [index, manager] of NODE_MANAGERS.entries()) {
  describe.skipIf(lacks(manager.path, `${manager.package} from npm`))(manager.name, () => {
    test.each(
      fc
        .sample(history, { seed: SEED * 100 + index, numRuns: HISTORIES, unbiased: true })
        .map((steps, n) => [n, steps]),
    )(
      `after random history %i of seed ${SEED}, a worktree's tree equals a fresh frozen install's`,
      async (_, steps) => {
        const { sandbox, repo } = await installedWorkspace(manager);
        for (const [number, step] of steps.entries()) {
          if (step.run) await runInstall(repo, manager, step);
          else if (step.edit) await editPackage(repo, manager, step);
          else await repo.provision(`earlier-${number}`);
        }
        const tree = await repo.provision('reused');
        const fresh = repo.addWorktree('fresh');
        const env = { BUN_INSTALL_CACHE_DIR: sandbox.file('fresh-cache') };
        const frozen = await fresh.exec(manager.program, COMMANDS[manager.name].frozen.split(' '), { env });
        expect(frozen.status, frozen.stderr).toBe(0);
        const [got, wanted] = [contentsOf(tree), contentsOf(fresh)];
        const extra = got.filter((line) => !wanted.includes(line));
        const missing = wanted.filter((line) => !got.includes(line));
        expect({ extra, missing }, JSON.stringify(steps)).toEqual({ extra: [], missing: [] });
        expect(await output(tree, 'find', '.', '-type', 'f', '-links', '+1')).toBe('');
      },
      PATIENCE,
    );
  });
}
