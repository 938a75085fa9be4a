import type { Wording } from '../../shared/notices/wording.ts';

export const files = {
  shared: {
    'linked-directory': () => "a link to the main checkout's",
  },
  warnings: {
    'not-linked': ({ subject, detail }) => `${subject} was not linked: ${detail}.`,
    'behind-link': ({ subject, detail }) =>
      `Did not copy ${subject}: ${detail} is a link, and wt-env copies nothing through a link.`,
    'kept-out': ({ subject, detail }) =>
      `Did not copy ${subject}: a pattern for any depth does not enter a directory that is ignored as a whole. To copy it, add the pattern ${detail}`,
    'build-not-copied': ({ subject }) =>
      `Did not copy ${subject}: CMake has tied it to the main checkout's sources. Run cmake in this worktree.`,
    'lfs-pointers': ({ subject }) => `Git LFS left a pointer in place of the content of ${subject}.`,
    'empty-cone': ({ subject }) =>
      `The sparse path "${subject}" is no directory of this commit, so it checks nothing out. Fix it in worktree.env.yaml or Claude Code's settings.`,
    'starts-empty': ({ subject }) =>
      `${subject} starts empty, though cloned rows may refer to the main checkout's files in it.`,
  },
} satisfies Wording;
