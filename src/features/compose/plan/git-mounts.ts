import { dirname, join, relative } from 'node:path';
import { isWithin } from '../../../shared/paths.ts';
import type { ComposeMount, ComposeService } from '../model.ts';
import { doubled } from './topology.ts';

/** What a linked worktree's `.git` file leads to. */
export interface GitLink {
  gitDir: string;
  /** Whether the file gives the way from the worktree, as after `git worktree add --relative-paths`. */
  isRelative: boolean;
}

/** What git needs in a container that has the worktree at `inside`: the repository, where `.git` says that it is. */
export function repositoryMounts(
  root: string,
  inside: string,
  { gitDir, isRelative }: GitLink,
): ComposeMount[] {
  const mount = (source: string, read_only?: true): ComposeMount => ({
    type: 'bind',
    source,
    target: isRelative ? join(inside, relative(root, source)) : source,
    read_only,
  });
  // Git takes a worktree whose `.git` it cannot see for deleted, and `git gc` would prune it.
  const others = mount(dirname(gitDir), true);
  const own = isRelative || inside === root ? [] : [mount(join(root, '.git'), true)];
  return [mount(dirname(dirname(gitDir))), others, mount(gitDir), ...own];
}

/** The further mounts for a service that mounts the worktree, or a folder above it. */
export function gitMounts(
  { volumes = [] }: ComposeService,
  root: string,
  link: GitLink,
): ComposeMount[] | undefined {
  const workspace = volumes.find(({ type, source = '' }) => type === 'bind' && isWithin(source, root));
  if (!workspace?.source) return undefined;
  const inside = join(workspace.target, relative(workspace.source, root));
  return repositoryMounts(root, inside, link)
    .filter(({ target }) => !volumes.some((own) => own.target === target))
    .map((mount) => ({
      ...mount,
      source: doubled(mount.source ?? ''),
      target: doubled(mount.target),
      read_only: mount.read_only || workspace.read_only,
    }));
}
