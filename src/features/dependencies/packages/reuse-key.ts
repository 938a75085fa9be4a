import { statSync } from 'node:fs';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { digest } from '../../../shared/digest.ts';
import { readBytes } from '../../../system/files.ts';
import { IS_MAC } from '../../../system/platform.ts';
import type { Install } from '../installs.ts';
import { MANAGERS } from './managers.ts';
import { locateProgram } from './program.ts';

// Not all of `npm_config_*`: `npm run` exports dozens that say nothing about an install.
const INSTALL_VARIABLE =
  /^((p?npm_config|yarn)_(omit|include|only|production|optional|os|cpu|libc|arch|platform|target.*|runtime|ignore.scripts|enable.scripts|bin.links|install.(strategy|links)|legacy.peer.deps|node.linker|.*hoist.*|.*virtual.store.*|build.from.source)|.*_skip_.*(download|install).*)$/i;

/** Raise it when a tree that an earlier wt-env sealed can no longer be trusted. */
const PROOF_VERSION = 2;

/** The config files beside the lockfile. Each comes from the first checkout that has it: an ignored one may not be copied yet. */
export function projectConfig(install: Install, ...checkouts: string[]): string {
  return MANAGERS[install.manager].config
    .map((file) => checkouts.map((root) => readBytes(join(root, install.directory, file))).find(Boolean))
    .join('\0');
}

/** The settings that the manager takes from outside the project. */
export function userConfig(install: Pick<Install, 'manager'>): string {
  const { env } = process;
  const settings = env.XDG_CONFIG_HOME ?? join(homedir(), IS_MAC ? 'Library/Preferences' : '.config');
  const files = [
    ...MANAGERS[install.manager].config.map((file) => join(homedir(), file)),
    ...['rc', 'config.yaml'].map((file) => join(settings, install.manager, file)),
    env.npm_config_userconfig ?? env.NPM_CONFIG_USERCONFIG ?? join(homedir(), '.npmrc'),
    env.npm_config_globalconfig ?? env.NPM_CONFIG_GLOBALCONFIG ?? join(process.execPath, '../../etc/npmrc'),
  ];
  const variables = Object.keys(env).filter((name) => INSTALL_VARIABLE.test(name));
  return [
    ...files.map((file) => readBytes(file)),
    ...variables.sort().map((name) => `${name}=${env[name]}`),
    env.NODE_ENV === 'production',
  ].join('\0');
}

/** Two installs with one key give the same tree. The manager's file stands in for its version, which would cost a process. */
export function reuseKey(install: Install, root: string, source: string): string {
  const program = locateProgram(install.manager);
  const { ino, size, mtimeMs } = program ? statSync(program) : {};
  return digest(
    JSON.stringify([
      [PROOF_VERSION, install.manager, ino, size, mtimeMs],
      [process.version, process.platform, process.arch],
      [install.directory, install.fingerprint, projectConfig(install, root, source), userConfig(install)],
    ]),
  );
}
