import { join } from 'node:path';
import { readText } from '../files.ts';
import { foldCase, ignoresCase } from '../letter-case.ts';
import { removeBranchConfig } from './config.ts';
import { askGit, type GitOptions, git } from './run.ts';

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
    // Most names are plain words, and need no call to git.
    (/^[\w-]+(?:\/[\w-]+)*$/.test(name) ||
      (await askGit('/', ['check-ref-format', `refs/heads/${name}`])) !== undefined)
  );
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

/** A branch is a file, so on a disk that ignores case `Main` is `main`. Equal keys mean one branch. */
export function branchKeyIn(commonDir: string): (branch: string) => string {
  return ignoresCase(join(commonDir, 'HEAD')) ? foldCase : (branch) => branch;
}

/** Fails if the branch exists. */
export async function createBranch(
  directory: string,
  branch: string,
  commit: string,
  options: GitOptions,
): Promise<void> {
  await git(directory, ['branch', '--no-track', '--', branch, commit], options);
}

export async function setUpstream(directory: string, branch: string, upstream: string): Promise<void> {
  await git(directory, ['branch', '--quiet', `--set-upstream-to=${upstream}`, '--', branch]);
}

/** Unlike `git branch -D`, this works while a worktree is still registered, and only if the tip has not moved. */
export async function deleteBranch(commonDir: string, branch: string, tip: string): Promise<void> {
  await git(commonDir, ['update-ref', '-d', `refs/heads/${branch}`, tip]);
  const config = join(commonDir, 'config');
  if (readText(config)?.includes(`[branch "${branch.replaceAll('"', '\\"')}"]`))
    await removeBranchConfig(config, branch);
}
