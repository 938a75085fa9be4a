import type { Wording } from './wording.ts';

export const databases = {
  shared: {},
  warnings: {
    'source-database-missing': ({ subject }) =>
      `${subject} does not exist yet, so the worktree's database starts empty.`,
    'not-copied': ({ subject, detail }) => `${subject} was copied without ${detail}.`,
    'not-ours': ({ subject }) => `${subject} lacks this worktree's mark, and was left alone.`,
  },
} satisfies Wording;
