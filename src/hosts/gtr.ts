import type { HostDefinition } from './host.ts';

export const gtr: HostDefinition<'gtr'> = {
  name: 'gtr',
  files: ['.gtrconfig'],
  template: 'gtr.gitconfig',
  worktreeVariable: 'WORKTREE_PATH',
  mainVariable: 'REPO_ROOT',
  mayKeepWorktree: true,
  nextStep: 'gtr ignores the hooks until you run: git gtr trust',
};
