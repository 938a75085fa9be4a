import type { Wording } from '../../shared/notices/wording.ts';

export const dependencies = {
  shared: {
    'common-store': () =>
      "its packages are links into the package manager's global store, so an edit to one reaches every checkout",
  },
  warnings: {
    'hooks-missing': ({ subject }) =>
      `Husky's git hooks do not run in this worktree: ${subject} is missing. The project's install creates it.`,
    'linked-dependencies': ({ subject }) =>
      `Through the link ${subject}, this worktree runs the main checkout's code, not its own.`,
    'install-through-link': ({ subject }) =>
      `Nothing was installed: ${subject} is a link, and an install would change the main checkout's files.`,
  },
} satisfies Wording;
