import { mkdirSync, renameSync, rmSync, symlinkSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { lstatIfPresent, removeEmptyDirectories } from '../../system/files.ts';

// We cannot add lines to a hook that is not a shell script. It moves aside within its directory, so that what it
// imports stays beside it, and runs through a link with its old name, which hook managers dispatch on.

export const asideOf = (hook: string): string => `${hook}-before-wt-env`;
const linkOf = (hook: string): string => join(dirname(hook), 'before-wt-env/post-checkout');

export function moveAside(hook: string): void {
  mkdirSync(dirname(linkOf(hook)), { recursive: true });
  rmSync(linkOf(hook), { force: true });
  symlinkSync(`../${asideOf('post-checkout')}`, linkOf(hook));
  renameSync(hook, asideOf(hook));
}

export function moveBack(hook: string): void {
  if (!lstatIfPresent(asideOf(hook))) return;
  renameSync(asideOf(hook), hook);
  rmSync(linkOf(hook), { force: true });
  removeEmptyDirectories([dirname(linkOf(hook))]);
}
