import { dirname, join } from 'node:path';
import { newWorktreeIn } from '../../commands/new.ts';
import { remove } from '../../commands/remove.ts';
import { type DownReport, type NewReport, reportOf } from '../../shared/reports.ts';
import { lstatIfPresent, realPath } from '../../system/files.ts';
import { nearestCheckout } from '../../system/git/nearest-checkout.ts';
import { listWorktrees } from '../../system/git/worktrees.ts';
import type { Layout } from '../../worktree/create/place.ts';
import type { CommonOptions } from '../../worktree/options.ts';
import { takingDown } from '../events.ts';

const CLAUDE_LAYOUT: Layout = {
  folder: (source) => join(source, '.claude/worktrees'),
  branch: (name) => `worktree-${name}`,
};

/** A worktree whose provisioning failed is handed over all the same: the next event retries, and tells the agent. */
export function createForClaude(
  { cwd, worktreeName: name }: { cwd: string; worktreeName: string },
  options: CommonOptions,
): Promise<NewReport> {
  return reportOf(newWorktreeIn(CLAUDE_LAYOUT, { ...options, cwd, name, unattended: true }));
}

export async function removeForClaude(
  { cwd, path: named }: { cwd: string; path: string },
  options: CommonOptions,
): Promise<DownReport> {
  const path = realPath(named);
  if (lstatIfPresent(path)) return remove(path, { ...options, cwd: path, unattended: true });
  // With the directory gone, git may still list it, and its branch is still there.
  for (const directory of [cwd, dirname(path)]) {
    const root = nearestCheckout(directory)?.root;
    if (root && (await listWorktrees(root)).some((worktree) => worktree.path === path))
      return remove(path, { ...options, cwd: root, unattended: true });
  }
  return takingDown(path)(options);
}
