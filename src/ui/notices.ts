import type { Notice, SharedKind, WarningKind } from '../shared/notices.ts';

type Sentence = (notice: Notice) => string;

/** Shared things read as "SUBJECT: reason". */
const REASONS: Record<SharedKind, Sentence> = {
  configured: () => 'as the config says',
  'remote-database': ({ detail }) => `a remote database, on ${detail}`,
  'tunnelled-database': ({ detail }) => `a remote database, behind a tunnel (${detail})`,
  'production-database': ({ detail }) => `named for production, in ${detail}`,
  'unknown-database': ({ detail }) =>
    `nothing says which engine holds ${detail}; name it with DB_CONNECTION or DB_PORT`,
  'shell-database': () =>
    'a database that only your shell names; to clone it, add the variable to `databases:` in worktree.env.yaml',
  'local-service': ({ detail, edit }) =>
    edit
      ? `a proxy target that is fixed in ${edit.file}`
      : detail === undefined
        ? 'a service on this machine that wt-env does not isolate'
        : `port ${detail}, a service that wt-env does not isolate`,
  'edited-by-hand': ({ detail }) => `edited by hand in ${detail}`,
  'tracked-env-file': ({ detail }) =>
    `set in ${detail}, which wt-env cannot edit, so plain commands reach the main checkout's`,
  'database-in-code': ({ detail }) => `a database named in ${detail}, which is tracked`,
  'linked-directory': () => "a link to the main checkout's",
  'foreign-stack': ({ detail }) =>
    `a stack that another tool runs; ${detail?.includes('`') ? `${detail} hit every checkout` : `see ${detail}`}`,
  'host-network': () => "uses the host's network, so its ports cannot move",
  'external-resource': () => 'an external volume or network',
  'outside-mount': ({ detail }) => `mounted by ${detail}, from outside the worktree`,
  'bare-compose': () =>
    "with these files tracked, a bare `docker compose` here is not isolated from the main checkout's stack",
  'compose-script': ({ detail }) =>
    detail
      ? "passes -p or -f to Compose in a way that could stop the main checkout's containers or remove its volumes. Until this edit is made, wt-env blocks Compose in the project's scripts"
      : 'passes -f to Compose, which then loads no override: fixed ports and names collide, and `down -v` can remove a named volume of the main checkout',
  'typed-file': () => 'with `docker compose -f`, which loads no override, its fixed ports and names stay',
  'other-stack': () =>
    'a second Compose stack: it has a project name of its own, but its fixed ports and names stay',
};

const WARNINGS: Record<WarningKind, Sentence> = {
  'exported-variable': ({ subject }) =>
    `Your shell exports ${subject}, which beats the worktree's env files outside \`wt-env run\`.`,
  'dollar-in-value': ({ subject }) =>
    `Env loaders disagree on the $ or the quotes in ${subject}; only \`wt-env run\` and \`wt-env env\` are sure to give it exactly.`,
  'port-ignored': ({ subject, detail, edit }) =>
    edit
      ? `${subject} fixes the server's port at ${detail}, whatever PORT says.`
      : `The server of ${subject} takes port ${detail} unless \`wt-env run\` starts it.`,
  'linked-dependencies': ({ subject }) =>
    `Through the link ${subject}, this worktree runs the main checkout's code, not its own.`,
  'install-through-link': ({ subject }) =>
    `Nothing was installed: ${subject} is a link, and an install would change the main checkout's files.`,
  'not-linked': ({ subject, detail }) => `${subject} was not linked: ${detail}.`,
  'empty-cone': ({ subject }) =>
    `The sparse path "${subject}" is no directory of this commit, so it checks nothing out. Mend it in worktree.env.yaml or Claude Code's settings.`,
  unused: ({ subject }) => `No variable names ${subject} any more. It stays until \`wt-env down\`.`,
  'unknown-variable': ({ subject }) =>
    `The config has databases.${subject}, but no env file sets that variable.`,
  untrusted: () =>
    'This commit is not trusted yet, so its install scripts, setup and Compose services have not run. Read its changes first.',
  'held-back': () =>
    'Install scripts or setup did not run: a step that gives the worktree its own data was left out.',
  'setup-held-back': ({ subject }) => `Setup did not run: it could change ${subject}, which is shared.`,
  'source-database-missing': ({ subject }) =>
    `${subject} does not exist yet, so the worktree's database starts empty.`,
  'not-copied': ({ subject, detail }) => `${subject} was copied without ${detail}.`,
  'not-ours': ({ subject }) => `${subject} lacks this worktree's mark, and was left alone.`,
  'no-docker': ({ subject }) =>
    `Docker Compose is not installed, so the stack in ${subject} has no override. Install Docker with Compose 2.24.4 or newer to use it.`,
  'root-only-override': ({ subject, detail }) =>
    `From a subdirectory, a bare \`docker compose\` would use the main checkout's fixed ports and named volumes. Use \`wt-env compose\` there, or rename ${subject} to ${detail}.`,
  'engine-stopped': ({ subject }) =>
    `The Docker engine does not answer, so this waits: ${subject}. Start Docker before you start the stack.`,
  'shared-service-down': ({ subject }) =>
    `The shared service ${subject} is not running. Start it in the main checkout, then run \`wt-env up\` here.`,
  'starts-empty': ({ subject }) =>
    `${subject} starts empty, though cloned rows may refer to the main checkout's files in it.`,
  'not-fetched': ({ subject, detail }) => `Using ${subject} as last fetched: ${detail}`,
  'request-differs': ({ subject }) =>
    `${subject} lacks commits that the request has now. To take its present state, in the worktree:`,
  'base-ignored': ({ subject }) => `The branch ${subject} exists, so --base does not apply.`,
  'hook-failed': ({ subject, detail }) => `Git's ${subject} hook failed. ${detail}`,
  'kept-file': ({ subject }) => `Kept ${subject}, which was edited since.`,
  'stranger-listening': ({ subject, detail }) =>
    `Port ${subject} is still held by ${detail ?? "another user's process"}, which wt-env did not start.`,
  'teardown-failed': ({ subject, detail }) =>
    `A teardown command failed: ${subject}${detail ? `\n${detail}` : ''}`,
  'teardown-untrusted': () =>
    'The teardown commands did not run: the commit that is checked out is not trusted.',
};

const SENTENCES = { ...REASONS, ...WARNINGS };

export const sentenceFor = (notice: Notice): string => SENTENCES[notice.kind](notice);

/** For a notice that stands under no heading. */
export const standaloneSentence = (notice: Notice): string =>
  notice.kind in REASONS
    ? `${notice.subject} is shared with the main checkout: ${sentenceFor(notice)}.`
    : sentenceFor(notice);

/** The lines that say what to type or change. They are never wrapped, so that they can be pasted. */
export function remediesFor({ command, edit }: Pick<Notice, 'command' | 'edit'>): string[] {
  const asEdit = edit
    ? [`${command ? 'or, in' : 'in'} ${edit.file}:`, `  - ${edit.from}`, `  + ${edit.to}`]
    : [];
  return [...(command ? [`run: ${command}`] : []), ...asEdit];
}
