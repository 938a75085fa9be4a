import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { digest } from '../../shared/digest.ts';
import { listIfPresent, lstatIfPresent, readText, removeEmptyDirectories } from '../../system/files.ts';
import { writeAtomic } from '../../system/landing.ts';
import { statePath, withPrivateParent } from '../../system/state.ts';

// A global `core.hooksPath` serves every repository. Our lines there act only in those that have opted in,
// and stay until the last of them has run `hook uninstall`.

export const OPT_IN_FILE = 'wt-env/shared-hook';

const usersFolder = (hook: string): string => statePath('shared-hooks', digest(hook));

export function joinGlobalHook(hook: string, commonDir: string): void {
  writeAtomic(withPrivateParent(join(usersFolder(hook), digest(commonDir))), commonDir);
}

export function leaveGlobalHook(hook: string, commonDir: string): void {
  rmSync(join(usersFolder(hook), digest(commonDir)), { force: true });
  removeEmptyDirectories([statePath('shared-hooks'), usersFolder(hook)]);
}

export function servesOthers(hook: string, commonDir: string): boolean {
  return listIfPresent(usersFolder(hook))
    .map((name) => readText(join(usersFolder(hook), name)) ?? commonDir)
    .some((user) => user !== commonDir && lstatIfPresent(join(user, OPT_IN_FILE)));
}
