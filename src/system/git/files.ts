import { git, gitFailure, joinNul, splitNul, tryGit } from './run.ts';

export interface TrackedFiles {
  checkedOut: string[];
  /** Left out by a sparse checkout. */
  skipped: string[];
}

export async function listTracked(root: string): Promise<TrackedFiles> {
  const tracked: TrackedFiles = { checkedOut: [], skipped: [] };
  for (const entry of splitNul(await git(root, ['ls-files', '-z', '-t']))) {
    tracked[entry.startsWith('S') ? 'skipped' : 'checkedOut'].push(entry.slice(2));
  }
  return tracked;
}

/** Ignored files; a directory that is ignored as a whole is one entry, `name/`, and is not walked. */
export async function listIgnored(root: string): Promise<string[]> {
  return splitNul(await git(root, ['ls-files', '-z', '-o', '-i', '--exclude-standard', '--directory']));
}

/** The tracked text files that hold one of the strings, apart from those with these endings. `undefined` if git fails. */
export async function filesContaining(
  root: string,
  strings: string[],
  skippedEndings: string[],
): Promise<string[] | undefined> {
  const options = ['-l', '-z', '-I', '-F', '--no-color', '--no-recurse-submodules'];
  const patterns = strings.flatMap((text) => ['-e', text]);
  const paths = skippedEndings.map((ending) => `:!*.${ending}`);
  const env = { GIT_LITERAL_PATHSPECS: '0', GIT_GLOB_PATHSPECS: '0', GIT_NOGLOB_PATHSPECS: '0' };
  const { status, stdout } = await tryGit(root, ['grep', ...options, ...patterns, '--', ...paths], { env });
  return status === 0 || status === 1 ? splitNul(stdout) : undefined;
}

/** The ignore pattern that decides each of the paths that are ignored. They need not exist. */
export async function checkIgnore(
  directory: string,
  paths: string[],
  gitOptions: string[] = [],
): Promise<Map<string, string>> {
  const ignored = new Map<string, string>();
  if (paths.length === 0) return ignored;
  const args = [...gitOptions, 'check-ignore', '--no-index', '--stdin', '-z', '-v'];
  // `./` keeps a leading colon from being read as pathspec magic.
  const result = await tryGit(directory, args, { input: joinNul(paths.map((path) => `./${path}`)) });
  if (result.status !== 0 && result.status !== 1) throw gitFailure(directory, args, result);
  const fields = splitNul(result.stdout);
  for (let index = 0; index < fields.length; index += 4) {
    const [, , pattern = '', path = ''] = fields.slice(index, index + 4);
    if (!pattern.startsWith('!')) ignored.set(path.slice(2), pattern);
  }
  return ignored;
}

/** The text of those files that the commit has. */
export async function readCommitted(
  directory: string,
  commit: string,
  paths: string[],
): Promise<Map<string, string>> {
  const listing = await git(directory, ['ls-tree', '-z', '--full-tree', commit, '--', ...paths]);
  const files = [...listing.matchAll(/100\d+ blob (\w+)\t([^\0]*)\0/g)];
  return new Map(
    await Promise.all(
      files.map(
        async ([, blob = '', path = '']) =>
          [path, (await git(directory, ['cat-file', 'blob', blob])).replace(/^\uFEFF/, '')] as const,
      ),
    ),
  );
}
