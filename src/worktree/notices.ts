import type { Wording } from '../shared/notices/wording.ts';

export const teardown = {
  shared: {},
  warnings: {
    'kept-file': ({ subject }) => `Kept ${subject}, which was edited since.`,
    unused: ({ subject }) => `No variable names ${subject} any more. It stays until \`wt-env down\`.`,
    'given-up': ({ subject, detail }) =>
      `Left ${subject} behind, for you to remove if it still exists. ${detail}`,
    'in-use-elsewhere': ({ subject, detail }) =>
      `Kept ${subject}, because ${detail} points at it. wt-env no longer manages it.`,
    'set-aside': ({ subject, detail }) =>
      `${subject} had changes that nothing else holds. It is recoverable for seven days, in ${detail}`,
  },
} satisfies Wording;
