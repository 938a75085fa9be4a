/** A call of Compose, without the program. Compose's own options come before the subcommand. */
export interface ComposeArguments {
  files: string[];
  envFiles: string[];
  project: string | undefined;
  directory: string | undefined;
  /** Its other options, as they were given. */
  options: string[];
  /** The subcommand and what follows it, where `-f` and `-p` mean something else. */
  rest: string[];
}

/** The options that choose the stack. */
const OF_STACK = /^(?:-[fp]|--(?:file|project-name|project-directory|workdir|env-file))$/;
/** The others with a value, also those of `docker-compose` and `podman-compose`. A missing one would hide a later `-p`. */
const OTHERS =
  /^(?:-[Hc]|--(?:profile|progress|ansi|parallel|context|host|log-level|tls(?:cacert|cert|key)|insecure-registry|in-pod|pod-args|podman-(?:path|(?:\w+-)?args)))$/;

export function parseComposeArguments(args: string[]): ComposeArguments {
  const rest = [...args];
  const given: [name: string, value: string][] = [];
  const options: string[] = [];
  while (rest[0]?.startsWith('-')) {
    const word = rest.shift() ?? '';
    const [, name = '', attached] = word.match(/^(-\w)=?(.+)?/s) ?? word.match(/^([^=]+)(?:=(.*))?/s) ?? [];
    if (OF_STACK.test(name)) given.push([name, attached ?? rest.shift() ?? '']);
    else if (OTHERS.test(name) && attached === undefined) options.push(name, rest.shift() ?? '');
    else options.push(word);
  }
  const take = (...names: string[]): string[] =>
    given.filter(([name]) => names.includes(name)).map(([, value]) => value);
  return {
    files: take('-f', '--file'),
    envFiles: take('--env-file'),
    project: take('-p', '--project-name').at(-1) || undefined,
    directory: take('--project-directory', '--workdir').at(-1) || undefined,
    options,
    rest,
  };
}
