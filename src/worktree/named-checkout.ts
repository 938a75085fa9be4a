import { resolve } from 'node:path';
import { lstatIfPresent } from '../system/files.ts';
import { listWorktrees } from '../system/git/worktrees.ts';
import { type Checkout, openCheckout } from './checkout.ts';
import { findTarget } from './remove/find-target.ts';
import { noSuchWorktree } from './remove/remove-worktree.ts';
import { mainCheckoutOf } from './source.ts';

/** The checkout that a name, branch or path stands for. Without one, the checkout that holds `cwd`. */
export async function openNamed(name: string | undefined, cwd = '.'): Promise<Checkout> {
  if (name === undefined) return openCheckout(cwd);
  if (/^[./]/.test(name)) return openCheckout(resolve(cwd, name));
  const { commonDir, repositoryDir } = await openCheckout(cwd);
  const worktrees = commonDir === undefined ? [] : await listWorktrees(commonDir);
  const main = commonDir && (await mainCheckoutOf(commonDir, worktrees));
  const target = findTarget(name, cwd, worktrees, main, repositoryDir);
  if (target) return openCheckout(target.path);
  throw noSuchWorktree(name);
}

/** A path that exists stays as it is. Anything else may be a worktree's name. */
export async function pathOrNamed(path: string): Promise<string> {
  return lstatIfPresent(path) ? path : ((await openNamed(path).catch(() => undefined))?.root ?? path);
}
