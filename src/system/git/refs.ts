import { statSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../files.ts';
import { removeConfigSection } from './config.ts';
import { askGit, git, NO_HOOKS, tryGit } from './run.ts';

export interface Ref {
  name: string;
  commit: string;
  /** What a symbolic ref, such as `origin/HEAD`, stands for. */
  target: string;
}

export async function findRefs(directory: string, patterns: string[]): Promise<Ref[]> {
  const listing = await git(directory, [
    'for-each-ref',
    '--format=%(refname) %(objectname) %(symref)',
    ...patterns,
  ]);
  return listing
    .split('\n')
    .filter(Boolean)
    .map((line) => {
      const [name = '', commit = '', target = ''] = line.split(' ');
      return { name, commit, target };
    });
}

export async function isValidBranchName(name: string): Promise<boolean> {
  return (
    !name.startsWith('-') &&
    name !== 'HEAD' &&
    name !== '@' &&
    (await askGit('/', ['check-ref-format', `refs/heads/${name}`])) !== undefined
  );
}

export async function listRemotes(directory: string): Promise<Map<string, string>> {
  const listing = (await askGit(directory, ['config', '--get-regexp', '^remote\\..*\\.url$'])) ?? '';
  return new Map(
    [...listing.matchAll(/^remote\.(.*)\.url (.*)$/gm)].map(([, name = '', url = '']) => [name, url]),
  );
}

/** When anything was last fetched or cloned, in milliseconds since the epoch. */
export function lastFetchTime(commonDir: string): number {
  const statOf = (file: string) => statSync(join(commonDir, file), { throwIfNoEntry: false });
  const record = statOf('FETCH_HEAD') ?? statOf('refs/remotes/origin/HEAD');
  // A fetch that fails leaves FETCH_HEAD new and empty.
  return record?.size ? record.mtimeMs : 0;
}

export interface DefaultBranch {
  remote: string;
  branch: string;
  commit: string;
}

const DEFAULT_NAMES = ['HEAD', 'main', 'master'];
export const DEFAULT_BRANCH_PATTERNS = DEFAULT_NAMES.map((name) => `refs/remotes/*/${name}`);

/** The default branch of `origin`, or of the only remote. Another remote may be a stranger's fork. */
export function defaultBranchAmong(refs: Ref[]): DefaultBranch | undefined {
  const remotes = new Set(refs.flatMap(({ name }) => name.match(/^refs\/remotes\/([^/]+)\//)?.[1] ?? []));
  const remote = remotes.size === 1 ? [...remotes].join() : 'origin';
  const prefix = `refs/remotes/${remote}/`;
  const [ref] = DEFAULT_NAMES.flatMap(
    (name) => refs.find((candidate) => candidate.name === prefix + name) ?? [],
  );
  return ref && { remote, branch: (ref.target || ref.name).slice(prefix.length), commit: ref.commit };
}

export const findDefaultBranch = async (directory: string): Promise<DefaultBranch | undefined> =>
  defaultBranchAmong(await findRefs(directory, DEFAULT_BRANCH_PATTERNS));

/** Gives git's complaint, or nothing on success. It runs with no terminal, so neither git nor ssh can prompt. */
export async function fetchQuietly(
  directory: string,
  commonDir: string,
  args: string[],
  signal: AbortSignal | undefined,
): Promise<string | undefined> {
  const env = {
    GIT_TERMINAL_PROMPT: '0',
    GIT_ASKPASS: '',
    SSH_ASKPASS: '',
    SSH_ASKPASS_REQUIRE: 'never',
    GCM_INTERACTIVE: 'never',
  };
  // Each worktree has a FETCH_HEAD of its own; the common one tells `lastFetchTime`.
  const fetch = [
    `--git-dir=${commonDir}`,
    ...NO_HOOKS,
    'fetch',
    '--quiet',
    '--no-tags',
    '--no-recurse-submodules',
    '--no-auto-gc',
    ...args,
  ];
  try {
    const { status, stderr } = await tryGit(directory, fetch, { env, signal, ownSession: true });
    return status === 0 ? undefined : stderr.trim();
  } catch (error) {
    if (signal?.reason?.name === 'TimeoutError') return 'it took too long';
    throw error;
  }
}

/** Whether another branch, a remote's branch or a tag holds every commit of `commit`. */
export async function isHeldElsewhere(
  directory: string,
  commit: string,
  exceptBranch?: string,
): Promise<boolean> {
  const except = exceptBranch === undefined ? [] : [`--exclude=${exceptBranch}`];
  return (
    (await git(directory, [
      'rev-list',
      '-1',
      commit,
      '--not',
      ...except,
      '--branches',
      '--remotes',
      '--tags',
    ])) === ''
  );
}

/** Unlike `git branch -D`, this works while a worktree is still registered, and only if the tip has not moved. */
export async function deleteBranch(commonDir: string, branch: string, tip: string): Promise<void> {
  await git(commonDir, ['update-ref', '-d', `refs/heads/${branch}`, tip]);
  const config = join(commonDir, 'config');
  if (readText(config)?.includes(`[branch "${branch.replaceAll('"', '\\"')}"]`))
    await removeConfigSection(config, `branch.${branch}`, ['remote', 'merge']);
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
