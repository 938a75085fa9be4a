import type { Wording } from './wording.ts';

export const dependencies = {
  shared: {},
  warnings: {
    'linked-dependencies': ({ subject }) =>
      `Through the link ${subject}, this worktree runs the main checkout's code, not its own.`,
    'install-through-link': ({ subject }) =>
      `Nothing was installed: ${subject} is a link, and an install would change the main checkout's files.`,
  },
} satisfies Wording;
