import type { Wording } from './wording.ts';

export const git = {
  shared: {},
  warnings: {
    'not-fetched': ({ subject, detail }) => `Using ${subject} as last fetched: ${detail}`,
    'request-differs': ({ subject }) =>
      `${subject} lacks commits that the request has now. To take its present state, in the worktree:`,
    'base-ignored': ({ subject }) => `The branch ${subject} exists, so --base does not apply.`,
    'hook-failed': ({ subject, detail }) => `Git's ${subject} hook failed. ${detail}`,
  },
} satisfies Wording;
