import type { Wording } from './wording.ts';

export const processes = {
  shared: {},
  warnings: {
    'stranger-listening': ({ subject, detail }) =>
      `Port ${subject} is still held by ${detail ?? "another user's process"}, which wt-env did not start.`,
  },
} satisfies Wording;
