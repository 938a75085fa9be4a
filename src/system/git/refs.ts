import { join } from 'node:path';
import { readText } from '../files.ts';
import { removeBranchConfig } from './config.ts';
import { askGit, git } from './run.ts';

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

/** Unlike `git branch -D`, this works while a worktree is still registered, and only if the tip has not moved. */
export async function deleteBranch(commonDir: string, branch: string, tip: string): Promise<void> {
  await git(commonDir, ['update-ref', '-d', `refs/heads/${branch}`, tip]);
  const config = join(commonDir, 'config');
  if (readText(config)?.includes(`[branch "${branch.replaceAll('"', '\\"')}"]`))
    await removeBranchConfig(config, branch);
}
