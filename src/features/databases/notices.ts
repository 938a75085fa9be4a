import type { Wording } from '../../shared/notices/wording.ts';

export const databases = {
  shared: {},
  warnings: {
    'source-database-missing': ({ subject }) =>
      `${subject} does not exist yet, so the worktree's database starts empty.`,
    'not-copied': ({ subject, detail }) => `${subject} was copied without ${detail}.`,
    'not-ours': ({ subject }) => `${subject} was not made by wt-env for this worktree, and was left alone.`,
    'kept-database': ({ subject }) =>
      `Kept the database ${subject}, which is named after this worktree's. Drop it when you no longer need it.`,
    'kept-keys': ({ subject }) =>
      `Kept the keys in ${subject}. The server has lost wt-env's mark, so they may be another project's.`,
  },
} satisfies Wording;
