import type { EnvFile, EnvVariable } from '../env/types.ts';

/** Variables that steer the shell itself or this hook, or that a shell does not let anyone set. */
const SHELLS_OWN = new RegExp(
  `^(?:${[
    String.raw`(?:WT_ENV|DIRENV|BASH|ZSH|fish)_\w*|_\w*|PS\d|R?PROMPT\w*|RPS\d|HIST(?:FILE\w*|SIZE|CMD)`,
    'BASH(?:OPTS|PID)?|SHELL(?:OPTS)?|SHLVL|IFS|HOME|(?:OLD)?PWD|CDPATH|FPATH|ZDOTDIR|XDG_STATE_HOME|TMOUT',
    'E?[UG]ID|PPID|GROUPS|USERNAME|RANDOM|SECONDS|LINENO|ARGC|(?:cd|f|man)?path|(?:pipe)?status|argv|prompt',
    'history|version|hostname|umask|options|commands|functions|aliases',
  ].join('|')})$`,
);

export const suitsShell = (name: string): boolean => /^[A-Za-z_]\w*$/.test(name) && !SHELLS_OWN.test(name);

/** Names that only tell an app where a server or a database is. No program runs or loads what they hold. */
const ADDRESS =
  /^WT_INDEX$|(?:^|_|^PG)PORT(?:_|\d*$)|(?:^|_)(?:DATABASE|DB|REDIS|MONGO(?:DB)?|POSTGRES|MYSQL)_(?:UR[LI]|NAME|DATABASE|DB)$/;

/** The names, and every name that their values refer to, however indirectly. */
export function withReferences(names: string[], files: EnvFile[]): Set<string> {
  const raws = new Map<string, string[]>();
  for (const { name, raw } of files.flatMap(({ variables }) => variables))
    if (!raws.get(name)?.push(raw)) raws.set(name, [raw]);
  const found = new Set(names);
  for (const name of found)
    for (const [, other = ''] of (raws.get(name) ?? []).join(' ').matchAll(/\$\{?(\w+)/g)) found.add(other);
  return found;
}

/**
 * The names on which a commit's tracked files have a say. An untrusted commit could make one `PAGER` or
 * `GIT_SSH_COMMAND`, and have its code run by a mere `cd`. No list of such names is complete, so only addresses pass.
 */
export function namesFromCommit(names: string[], files: EnvFile[]): string[] {
  const isNumber = ({ raw }: EnvVariable): boolean => /^["']?\d+["']?$/.test(raw);
  const fromCommit = files.flatMap(({ role, path, variables }) => {
    if (role === 'ignored' || (role === 'default' && path === 'your shell')) return [];
    // The ports that wt-env provides are named by the commit's Compose files and apps.
    return role === 'default' && path === 'wt-env' ? variables.filter(isNumber) : variables;
  });
  const named = new Set(fromCommit.map(({ name }) => name));
  const withText = new Set(fromCommit.filter((variable) => !isNumber(variable)).map(({ name }) => name));
  return names.filter(
    (name) =>
      !ADDRESS.test(name) &&
      (named.has(name) || [...withReferences([name], files)].some((other) => withText.has(other))),
  );
}
