import type { Plain, Wording } from '../../shared/notices.ts';
export const notices = {
  shared: {},
  warnings: {
    'empty-cone': ({ subject }: Plain) =>
      `The sparse path "${subject}" is no directory of this commit, so it checks nothing out. Fix it in worktree.env.yaml or Claude Code's settings.`,
  },
} satisfies Wording;
