import type { Detailed, Plain, Wording } from '../../shared/notices.ts';

export const notices = {
  shared: {},
  warnings: {
    'source-database-missing': ({ subject }: Plain) =>
      `${subject} does not exist yet, so the worktree's database starts empty.`,
    'not-copied': ({ subject, detail }: Detailed) => `${subject} was copied without ${detail}.`,
    'not-ours': ({ subject }: Plain) =>
      `${subject} was not made by wt-env for this worktree, and was left alone.`,
    'kept-database': ({ subject }: Plain) =>
      `Kept the database ${subject}, which is named after this worktree's. Drop it when you no longer need it.`,
    'kept-keys': ({ subject }: Plain) =>
      `Kept the keys in ${subject}. The server has lost wt-env's mark, so they may be another project's.`,
  },
} satisfies Wording;
