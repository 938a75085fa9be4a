import type { Plain, Wording } from '../../shared/notices.ts';

export const notices = {
  shared: {
    'common-store': () =>
      "its packages are links into the package manager's global store, so an edit to one reaches every checkout",
  },
  warnings: {
    'hooks-missing': ({ subject }: Plain) =>
      `Husky's git hooks do not run in this worktree: ${subject} is missing. The project's install creates it.`,
    'scripts-not-run': ({ subject }: Plain) =>
      `The packages are in place, but Composer is not installed, so the scripts and plugins of ${subject} have not run. Run \`composer install\` in the project's container.`,
    'linked-dependencies': ({ subject }: Plain) =>
      `Through the link ${subject}, this worktree runs the main checkout's code, not its own.`,
    'install-through-link': ({ subject }: Plain) =>
      `Nothing was installed: ${subject} is a link, and an install would change the main checkout's files.`,
  },
} satisfies Wording;
