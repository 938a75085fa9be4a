import type { Detailed, MaybeDetailed, Plain, Wording } from '../../shared/notices.ts';

export const notices = {
  shared: {
    configured: () => 'as the config says',
    'remote-database': ({ detail }: Detailed) => `a remote database, on ${detail}`,
    'tunnelled-database': ({ detail }: Detailed) => `a remote database, behind a tunnel (${detail})`,
    'production-database': ({ detail }: Detailed) => `named for production, in ${detail}`,
    'unknown-database': ({ detail }: Detailed) =>
      `nothing says which engine holds ${detail}; name it with DB_CONNECTION or DB_PORT`,
    'unread-database': ({ detail }: Detailed) =>
      `a database that wt-env cannot read or clone, set in ${detail}; if sharing it is fine, say \`shared\` under \`databases:\` in worktree.env.yaml`,
    'unread-port': ({ detail }: Detailed) =>
      `perhaps a port, set in ${detail}; to move it, give its number under \`ports:\` in worktree.env.yaml`,
    'main-path': ({ detail }: Detailed) =>
      `the path ${detail}, which only the main checkout has; for a private copy, add it to .worktreeinclude`,
    'shell-database': () =>
      'a database that only your shell names; to clone it, add the variable to `databases:` in worktree.env.yaml',
    'local-service': ({ detail, edit }: MaybeDetailed) =>
      edit
        ? `a proxy target that is fixed in ${edit.file}`
        : detail === undefined
          ? 'a service on this machine that wt-env does not isolate'
          : `port ${detail}, a service that wt-env does not isolate`,
    'edited-by-hand': ({ detail }: Detailed) => `edited by hand in ${detail}`,
    'tracked-env-file': ({ detail }: Detailed) =>
      `set in ${detail}, which wt-env cannot edit, so plain commands reach the main checkout's`,
    'sourced-env-file': ({ detail }: Detailed) =>
      `set in ${detail}, which a script sources over the worktree's values; write it there as NAME=\${NAME:-value}, and use \`wt-env run\``,
    'database-in-code': ({ detail }: Detailed) => `a database named in ${detail}, which is tracked`,
    'foreign-stack': ({ detail }: Detailed) =>
      `a stack that another tool runs; ${detail.includes('`') ? `${detail} hit every checkout` : `see ${detail}`}`,
  },
  warnings: {
    'exported-variable': ({ subject }: Plain) =>
      `Your shell exports ${subject}, which beats the worktree's env files outside \`wt-env run\`.`,
    'exported-database': ({ subject }: Plain) =>
      `Your shell's ${subject} names a database that is not this worktree's own, and the command will use it.`,
    'exported-path': ({ subject }: Plain) =>
      `Your shell's ${subject} leads into the main checkout; under \`wt-env run\` it leads into the worktree.`,
    'missing-directory': ({ subject, detail }: Detailed) =>
      `${subject} now names the worktree's own ${detail}, which does not exist yet.`,
    'dollar-in-value': ({ subject }: Plain) =>
      `Env loaders disagree on the $ or the quotes in ${subject}; only \`wt-env run\` and \`wt-env env\` are sure to give it exactly.`,
    'port-ignored': ({ subject, detail, edit }: Detailed) =>
      edit
        ? `${subject} fixes the server's port at ${detail}, whatever PORT says.`
        : `The server of ${subject} takes port ${detail} unless \`wt-env run\` starts it.`,
    'unknown-variable': ({ subject }: Plain) =>
      `The config has databases.${subject}, but no env file sets that variable.`,
  },
} satisfies Wording;
