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

const OPTION_WITH_VALUE =
  /^(?:(-[fp])=?(.+)?|(--(?:file|project-name|project-directory|workdir|env-file|profile|progress|ansi|parallel|context|host))(?:=(.*))?)$/s;

export function parseComposeArguments(args: string[]): ComposeArguments {
  const rest = [...args];
  const given: [name: string, value: string][] = [];
  const options: string[] = [];
  while (rest[0]?.startsWith('-')) {
    const word = rest.shift() ?? '';
    const [, short, attached, long, assigned] = word.match(OPTION_WITH_VALUE) ?? [];
    const name = short ?? long;
    if (name === undefined) options.push(word);
    else given.push([name, attached ?? assigned ?? rest.shift() ?? '']);
  }
  const take = (...names: string[]): string[] =>
    given.filter(([name]) => names.includes(name)).map(([, value]) => value);
  const kept = ['--profile', '--progress', '--ansi', '--parallel', '--context', '--host'];
  return {
    files: take('-f', '--file'),
    envFiles: take('--env-file'),
    project: take('-p', '--project-name').at(-1) || undefined,
    directory: take('--project-directory', '--workdir').at(-1) || undefined,
    options: [...options, ...given.filter(([name]) => kept.includes(name)).flat()],
    rest,
  };
}
