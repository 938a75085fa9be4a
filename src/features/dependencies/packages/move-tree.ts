import {
  chmodSync,
  mkdirSync,
  readFileSync,
  realpathSync,
  renameSync,
  statSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { dirname, join } from 'node:path';
import { errorCode } from '../../../shared/errors.ts';
import { isInside } from '../../../shared/paths.ts';
import { readJson, unlessMissing } from '../../../system/files.ts';
import type { Install } from '../installs.ts';
import { VENDORS } from '../vendored/index.ts';
import { copyTree } from './copy-tree.ts';
import { mainDirectory, treeDirectories } from './layout.ts';
import { MANAGERS } from './managers.ts';
import type { Manifest } from './manifest.ts';
import { type Seal, writeSeal } from './seal.ts';

/** Renames paths from one base to another. False when the two are on different mounts. */
export function renameAll(from: string, to: string, paths: string[]): boolean {
  try {
    for (const path of paths) {
      mkdirSync(dirname(join(to, path)), { recursive: true });
      renameSync(join(from, path), join(to, path));
    }
    return true;
  } catch (error) {
    if (errorCode(error) === 'EXDEV' || errorCode(error) === 'EBUSY') return false;
    throw error;
  }
}

/** Whether a path can be written into pnpm's shell shims and JSON files without escaping. */
export const canRelocate = (path: string): boolean => !/['"$`\\\p{Cc}]/u.test(path);

function relocate(root: string, { origin, located = [] }: Seal): void {
  if (origin === root) return;
  // Byte for byte, since a file may not be UTF-8.
  const [from = '', to = ''] = [origin, root].map((path) => Buffer.from(path).toString('latin1'));
  const mention = new RegExp(`(?<=['":=])${from.replace(/[^\w/]/g, '\\$&')}(?=[/'"])`, 'g');
  for (const file of located.map((path) => join(root, path))) {
    const text = readFileSync(file, 'latin1').replace(mention, () => to);
    writeFileSync(file, text, 'latin1');
  }
}

/** Does what an install would: git may have checked the workspaces' programs out without the executable bit. */
function makeBinsExecutable(root: string, members: string[]): void {
  for (const member of members) {
    const bin = readJson<Manifest>(join(root, member, 'package.json'))?.bin ?? {};
    for (const file of typeof bin === 'string' ? [bin] : Object.values(bin)) {
      const path = unlessMissing(() => realpathSync(join(root, member, file)));
      if (path && isInside(root, path)) chmodSync(path, statSync(path).mode | 0o111);
    }
  }
}

/** Moves a verified tree into a worktree, and rewrites its absolute paths for that worktree. */
export async function moveIn(base: string, root: string, install: Install, seal: Seal): Promise<void> {
  if (!renameAll(base, root, treeDirectories(base, install))) await copyTree(base, root, install, {});
  relocate(root, seal);
  VENDORS[install.manager]?.adopt?.(root, install);
  // pnpm's shims name the interpreter, so it leaves the files alone.
  if (install.manager !== 'pnpm') makeBinsExecutable(root, install.members);
  const { record } = MANAGERS[install.manager];
  // npm ignores a record that is older than the packages.
  if (record)
    unlessMissing(() => utimesSync(join(root, mainDirectory(install), record), new Date(), new Date()));
  writeSeal(root, install, { ...seal, origin: root, cutoff: Date.now() });
}
