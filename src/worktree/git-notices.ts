import type { Wording } from '../shared/notices/wording.ts';

export const git = {
  shared: {},
  warnings: {
    'not-fetched': ({ subject, detail }) => `Using ${subject} as last fetched: ${detail}`,
    'request-differs': ({ subject }) =>
      `${subject} lacks commits that the request has now. To take its present state, in the worktree:`,
    'base-ignored': ({ subject }) => `The branch ${subject} exists, so --base does not apply.`,
    'hook-failed': ({ subject, detail }) => `Git's ${subject} hook failed. ${detail}`,
    undeletable: ({ subject }) =>
      `${subject} holds another user's files, which you cannot delete. To free the space, run:`,
    'directory-left': ({ subject }) => `The files in ${subject} were left as they are.`,
    'unreadable-state': ({ subject, detail = '' }) =>
      `Skipped a worktree of another repository. ${subject} ${detail}`,
    'damaged-journal': ({ subject, detail }) =>
      `The journal of ${subject} was damaged. What only its damaged lines named, such as a database, is yours to drop. The file is in ${detail}`,
  },
} satisfies Wording;
