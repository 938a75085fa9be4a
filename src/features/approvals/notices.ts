import type { Detailed, Wording } from '../../shared/notices.ts';

export const notices = {
  shared: {},
  warnings: {
    'not-allowed': ({ subject, detail }: Detailed) =>
      `${detail} loads ${subject} in the main checkout, but blocks it in this worktree.`,
  },
} satisfies Wording;
