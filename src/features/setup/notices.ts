import type { Detailed, MaybeDetailed, Plain, Wording } from '../../shared/notices.ts';

export const notices = {
  shared: {},
  warnings: {
    untrusted: () =>
      'This commit is not trusted yet, so its install scripts, setup and Compose services have not run. Read its changes first.',
    'held-back': () =>
      'Install scripts or setup did not run: a step that gives the worktree its own databases or env values was skipped.',
    'setup-held-back': ({ subject }: Plain) =>
      `Setup did not run: it could change ${subject}, a database that is shared with the main checkout.`,
    'teardown-failed': ({ subject, detail }: MaybeDetailed) =>
      `A teardown command failed: ${subject}${detail ? `\n${detail}` : ''}`,
    'teardown-skipped': ({ subject, detail }: Detailed) =>
      `The teardown command \`${subject}\` did not run: ${detail}.`,
    'values-restored': ({ subject }: Plain) =>
      `${subject} pointed at the main checkout again, so this worktree's values were put back.`,
    partial: ({ subject }: Plain) =>
      `${subject} is only partly set up, so this may fail. To finish it, run: wt-env up`,
    'unapplied-migrations': ({ subject, command }: Plain) =>
      `The worktree's database was cloned without the migrations ${subject}. Apply them if you have not${command ? '' : ", with the project's command under `wt-env run`"}.`,
    stale: ({ subject, detail }: Detailed) => `${subject} is stale: ${detail}. Run: wt-env up`,
    'teardown-untrusted': () =>
      'The teardown commands did not run: the commit that is checked out is not trusted.',
  },
} satisfies Wording;
