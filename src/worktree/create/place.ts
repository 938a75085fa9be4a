import { join, resolve } from 'node:path';
import { UsageError, WtEnvError } from '../../shared/errors.ts';
import { shellQuote } from '../../shared/shell-quote.ts';
import { listIfPresent, lstatIfPresent, realPath } from '../../system/files.ts';
import type { GitWorktree } from '../../system/git/worktrees.ts';
import type { Source } from '../source.ts';

/** Where a host keeps its worktrees, and what it calls their branches. */
export interface Layout {
  folder(source: string): string;
  branch(name: string): string;
}

export interface Place {
  path: string;
  branch: string;
  /** The worktree that already has this name or branch. */
  existing: GitWorktree | undefined;
}

function refuseReopening(existing: GitWorktree, name: string, source: Source): void {
  if (existing.path === source.root) {
    throw new WtEnvError(`${name} is the main checkout, at ${source.root}.`, {
      hint: 'Choose another name: wt-env new NAME',
    });
  }
  if (existing.prunable || !lstatIfPresent(existing.path)) {
    throw new WtEnvError(`git still lists ${existing.path}, but that directory is gone.`, {
      hint: `If it was moved, run \`git worktree repair NEW_PATH\`. If it is gone for good, run: wt-env rm ${shellQuote(existing.path)}`,
    });
  }
}

export function choosePlace(
  name: string,
  source: Source,
  layout: Layout,
  { cwd = '.', path: stated }: { cwd?: string | undefined; path?: string | undefined },
): Place {
  const branch = layout.branch(name);
  const path = realPath(stated === undefined ? join(layout.folder(source.root), name) : resolve(cwd, stated));
  const existing =
    source.worktrees.find((worktree) => worktree.path === path) ??
    source.worktrees.find((worktree) => worktree.branch === branch && !worktree.bare);
  if (existing) {
    refuseReopening(existing, name, source);
    if (stated === undefined || (existing.path === path && existing.branch === branch))
      return { path: existing.path, branch, existing };
    throw new WtEnvError(
      `${existing.path} already has ${existing.branch ?? 'a detached HEAD'} checked out.`,
      { hint: 'Choose another name or path.' },
    );
  }
  const occupant = lstatIfPresent(path);
  if (occupant && (!occupant.isDirectory() || listIfPresent(path).length > 0)) {
    throw new WtEnvError(`${path} exists and is not a worktree.`, {
      hint: 'Choose another name, or another place with --path DIR.',
    });
  }
  const outer = source.worktrees.find(
    (other) => other.path !== source.root && path.startsWith(`${other.path}/`),
  );
  if (outer && stated === undefined)
    throw new UsageError(`${path} would be inside the worktree ${outer.path}.`, {
      hint: 'Choose another name.',
    });
  return { path, branch, existing };
}
