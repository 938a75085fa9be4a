import type { Wording } from './wording.ts';

export const files = {
  shared: {
    'linked-directory': () => "a link to the main checkout's",
  },
  warnings: {
    'not-linked': ({ subject, detail }) => `${subject} was not linked: ${detail}.`,
    'empty-cone': ({ subject }) =>
      `The sparse path "${subject}" is no directory of this commit, so it checks nothing out. Mend it in worktree.env.yaml or Claude Code's settings.`,
    'starts-empty': ({ subject }) =>
      `${subject} starts empty, though cloned rows may refer to the main checkout's files in it.`,
  },
} satisfies Wording;
