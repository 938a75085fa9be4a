import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { readJson, readText } from '../../../system/files.ts';
import type { Install } from '../installs.ts';
import { mainDirectory } from './layout.ts';
import type { Ledger } from './ledger.ts';
import { MANAGERS } from './managers.ts';
import { lifecycleScripts } from './manifest.ts';
import { projectConfig, userConfig } from './reuse-key.ts';

/** The root's scripts by `npm run`, a second faster than an install. `undefined` where only npm knows best. */
function npmScriptCommands(root: string, install: Install): string[][] | undefined {
  const directory = join(root, install.directory);
  const settings = projectConfig(install, root) + userConfig(install);
  if (/ignore.scripts/i.test(settings) || existsSync(join(directory, 'binding.gyp'))) return undefined;
  const events = lifecycleScripts(readJson(join(directory, 'package.json'))).map(([event]) => event);
  // `npm run install` runs `preinstall` and `postinstall` itself.
  return events
    .filter(
      (event) =>
        !event.startsWith('pnpm:') && !events.some((main) => [`pre${main}`, `post${main}`].includes(event)),
    )
    .map((event) => ['npm', 'run', event]);
}

/** `--immutable` refuses a sparse checkout, since the absent workspaces would leave the lockfile. */
function lacksYarnWorkspaces(root: string, { manager, directory }: Install): boolean {
  const lockfile = manager === 'yarn' ? readText(join(root, directory, 'yarn.lock')) : undefined;
  const workspaces = [...(lockfile ?? '').matchAll(/^ {2}resolution: "[^"]+@workspace:([^"]+)"/gm)];
  return workspaces.some(([, path = '']) => !existsSync(join(root, directory, path, 'package.json')));
}

/** What to run at a stage. For a mend, this deletes the record that would pass the tree as whole. */
export function commandsFor(root: string, install: Install, stage: Ledger['stage']): string[][] {
  const { install: frozen, mend, record = '' } = MANAGERS[install.manager];
  if (lacksYarnWorkspaces(root, install)) return [['yarn', 'workspaces', 'focus', '--all']];
  if (stage === 'install' || !mend) return [frozen];
  const scriptsOnly = install.manager === 'npm' ? npmScriptCommands(root, install) : [frozen];
  if (stage === 'scripts' && scriptsOnly) return scriptsOnly;
  rmSync(join(root, mainDirectory(install), record), { force: true });
  return [mend];
}
