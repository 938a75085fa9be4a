import type { Detailed, MaybeDetailed, Plain, Wording } from '../shared/notices.ts';

export const notices = {
  shared: {},
  warnings: {
    'not-fetched': ({ subject, detail }: Detailed) =>
      `Could not fetch ${subject}, so using it as last fetched: ${detail}`,
    'request-differs': ({ subject }: Plain) =>
      `${subject} lacks commits that the pull request has now. To update it, in the worktree:`,
    'base-ignored': ({ subject }: Plain) => `The branch ${subject} exists, so --base does not apply.`,
    'hook-failed': ({ subject, detail }: Detailed) => `Git's ${subject} hook failed. ${detail}`,
    undeletable: ({ subject }: Plain) =>
      `${subject} holds another user's files, which you cannot delete. To free the space, run:`,
    'directory-left': ({ subject }: Plain) =>
      `The files in ${subject} were left as they are, since git no longer links them to this repository.`,
    'unreadable-state': ({ subject, detail = '' }: MaybeDetailed) =>
      `Skipped a worktree of another repository. ${subject} ${detail}`,
    'damaged-journal': ({ subject, detail }: Detailed) =>
      `The journal of ${subject} was damaged. Anything that only the damaged lines recorded, such as a database, must be removed by hand. The damaged file is in ${detail}`,
    'kept-file': ({ subject }: Plain) => `Kept ${subject}, which was edited since wt-env wrote it.`,
    unused: ({ subject }: Plain) => `No variable names ${subject} any more. It stays until \`wt-env down\`.`,
    'given-up': ({ subject, detail }: Detailed) =>
      `Left ${subject} behind, for you to remove if it still exists. ${detail}`,
    'in-use-elsewhere': ({ subject, detail }: Detailed) =>
      `Kept ${subject}, because ${detail} points at it. wt-env no longer manages it.`,
    'set-aside': ({ subject, detail }: Detailed) =>
      `${subject} had changes that exist nowhere else. It is recoverable for seven days, in ${detail}`,
  },
} satisfies Wording;
