import type { Detailed, Plain, Wording } from '../../shared/notices.ts';

export const notices = {
  shared: {},
  warnings: {
    'not-generated': ({ subject, command }: Plain) =>
      `This worktree lacks ${subject}, which is generated code that the main checkout has.` +
      (command ? '' : ' Add the command that makes it to `setup`.'),
    'generator-failed': ({ subject, detail }: Detailed) => `Generating ${subject} failed: ${detail}`,
  },
} satisfies Wording;
