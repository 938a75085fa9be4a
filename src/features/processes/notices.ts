import type { Detailed, MaybeDetailed, Plain, Wording } from '../../shared/notices.ts';

export const notices = {
  shared: {
    'unverified-database': ({ detail }: Detailed) =>
      `not cloned: its port could be a tunnel to another machine, and \`${detail}\`, which would tell, is refused or missing here. Run \`wt-env up\` outside the sandbox, or set it to \`clone\` under \`databases\` in the config`,
  },
  warnings: {
    'stranger-listening': ({ subject, detail }: MaybeDetailed) =>
      `Port ${subject} is still held by ${detail ?? 'a process that cannot be seen from here'}, which wt-env did not stop.`,
    'daemon-kept': ({ subject }: Plain) =>
      `Left running: ${subject}. It was started from this worktree and has its variables, but it also works for others.`,
    'app-outdated': ({ subject }: Plain) =>
      `The app of ${subject} was started before these changes, and may not see them.`,
    'not-served': ({ subject }: Plain) =>
      `Nothing listens at ${subject}: the command has not started that app.`,
    'still-busy': ({ subject }: Plain) =>
      `After ${subject} s the command serves no URL and is still busy, so it may still be building.`,
    'server-error': ({ subject, detail }: Detailed) => `${subject} answers with HTTP ${detail}.`,
    'services-not-started': ({ subject }: Plain) =>
      `Docker does not answer, so the app runs without ${subject}.`,
    'stack-not-started': ({ subject }: Plain) => `The containers of ${subject} have a command of their own.`,
    'not-stopped': ({ subject }: Plain) =>
      `Still running: ${subject}. The system did not let wt-env stop it.`,
    'processes-unseen': ({ subject }: Plain) =>
      `\`${subject}\` is refused or missing here, as in an agent's sandbox, so some of the worktree's processes may still run.`,
  },
} satisfies Wording;
