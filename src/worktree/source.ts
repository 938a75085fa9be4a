import type { WorktreeRecord } from '../journal/format.ts';
import { UsageError, WtEnvError } from '../shared/errors.ts';
import { lstatIfPresent } from '../system/files.ts';
import { currentBranch } from '../system/git/history.ts';
import { type GitWorktree, listWorktrees, locateGit } from '../system/git/worktrees.ts';
import type { Vcs } from '../system/working-copy.ts';
import { type Checkout, openAnyDirectory } from './checkout.ts';

/** The main checkout, where files and data come from. */
export interface Source {
  root: string;
  vcs: Vcs;
  /** Whether `--from` named it. */
  isStated: boolean;
  repositoryDir: string;
  /** Git's view of every worktree, when the checkout is in a git repository. */
  worktrees: GitWorktree[];
}

export async function mainCheckoutOf(
  commonDir: string,
  worktrees: GitWorktree[],
): Promise<string | undefined> {
  const [first] = worktrees;
  if (first?.bare) {
    const branch = await currentBranch(commonDir);
    return worktrees.find((worktree) => worktree.branch === branch && lstatIfPresent(worktree.path))?.path;
  }
  // With a separate git directory, as a submodule has, git lists that directory and not the checkout.
  return first?.path === commonDir ? (await locateGit(commonDir))?.root : first?.path;
}

export async function findSource(
  checkout: Checkout,
  from?: string,
  recorded?: WorktreeRecord,
  likelyMain = recorded?.source,
): Promise<Source> {
  const { root, commonDir, role, vcs, repositoryDir } = checkout;
  const worktrees = commonDir === undefined ? [] : await listWorktrees(root);
  if (role === 'worktree' && !worktrees.some(({ path }) => path === root)) {
    throw new WtEnvError(`git does not list ${root} as a worktree: it was moved or copied without git.`, {
      hint: 'If it was moved, run: git worktree repair',
    });
  }
  const stated = from ?? (recorded?.sourceIsStated ? recorded.source : undefined);
  if (stated !== undefined) {
    const source = await openAnyDirectory(stated);
    if (
      source.role === 'bare' ||
      source.role === 'copy' ||
      (source.role === 'worktree' && lstatIfPresent(`${source.adminDir}/id`))
    ) {
      throw new UsageError(
        `${source.root} cannot be the main checkout: it is a bare repository, or was itself provisioned.`,
        { hint: 'Name the checkout that has the original env files: wt-env up --from DIR' },
      );
    }
    const idDir = role === 'worktree' ? repositoryDir : source.repositoryDir;
    return { root: source.root, vcs: source.vcs, isStated: true, repositoryDir: idDir, worktrees };
  }
  const main =
    role === 'main'
      ? root
      : ((await mainCheckoutOf(commonDir ?? root, worktrees)) ??
        (likelyMain && lstatIfPresent(likelyMain) ? likelyMain : undefined));
  if (main !== undefined && role !== 'copy')
    return { root: main, vcs, isStated: false, repositoryDir, worktrees };
  throw new WtEnvError(`${root} has no main checkout to take env files and data from.`, {
    hint: "Add a worktree for the repository's default branch, or name the main checkout: wt-env up --from DIR",
  });
}
