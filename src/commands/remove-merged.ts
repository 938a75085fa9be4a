import { WtEnvError } from '../shared/errors.ts';
import {
  addOutcome,
  completed,
  emptyOutcome,
  problemOf,
  type RemoveMergedReport,
  reportOf,
} from '../shared/reports.ts';
import { isMerged } from '../system/git/merged.ts';
import { DEFAULT_BRANCH_PATTERNS, defaultBranchAmong, findRefs } from '../system/git/refs.ts';
import { type GitWorktree, linkedGitDir } from '../system/git/worktrees.ts';
import { openCheckout } from '../worktree/checkout.ts';
import { findSource, type Source } from '../worktree/source.ts';
import { type RemoveOptions, remove } from './remove.ts';

interface Base {
  name: string;
  branch: string;
  commit: string;
}

/** The remote's default branch and its local namesake. With no remote: `main`, `master` or the main checkout's branch. */
async function findBases({ root, worktrees }: Source): Promise<Base[]> {
  const refs = await findRefs(root, ['refs/heads', ...DEFAULT_BRANCH_PATTERNS]);
  const remote = defaultBranchAmong(refs);
  const names = remote
    ? [remote.branch]
    : ['main', 'master', worktrees.find(({ path }) => path === root)?.branch];
  const [local] = names.flatMap((branch) => {
    const commit = refs.find(({ name }) => name === `refs/heads/${branch}`)?.commit;
    return branch && commit ? { name: branch, branch, commit } : [];
  });
  const bases = [remote && { ...remote, name: `${remote.remote}/${remote.branch}` }, local].flatMap(
    (base) => base ?? [],
  );
  if (bases.length > 0) return bases;
  throw new WtEnvError('This repository has no default branch into which work could have been merged.', {
    hint: 'Check a branch out in the main checkout, or run: git remote set-head origin --auto',
  });
}

async function hasMergedBranch(
  { branch, head }: GitWorktree,
  source: string,
  bases: Base[],
): Promise<boolean> {
  if (!branch || !head || /^0+$/.test(head) || bases.some((base) => base.branch === branch)) return false;
  for (const { commit } of bases) if (await isMerged(source, branch, head, commit)) return true;
  return false;
}

/** Runs `rm` on every worktree whose branch has been merged. One that `rm` refuses stays, and the others go. */
export async function removeMerged(options: RemoveOptions = {}): Promise<RemoveMergedReport> {
  const source = await findSource(await openCheckout(options.cwd));
  const bases = await findBases(source);
  const mergedInto = bases.map(({ name }) => name);
  const report: RemoveMergedReport = {
    ...emptyOutcome(options.dryRun),
    mergedInto,
    removed: [],
    refused: [],
  };
  // A directory that is missing may only have been moved, and is left to `gc`. Nested worktrees go before their holders.
  const candidates = source.worktrees
    .filter(({ path, bare }) => path !== source.root && !bare && linkedGitDir(path) !== undefined)
    .sort((a, b) => (a.path < b.path ? 1 : -1));
  for (const worktree of candidates) {
    const { path } = worktree;
    options.signal?.throwIfAborted();
    if (!(await hasMergedBranch(worktree, source.root, bases))) continue;
    try {
      const removal = await reportOf(remove(path, { ...options, cwd: source.root }));
      addOutcome(report, removal);
      if (removal.failures.length === 0) report.removed.push(removal);
    } catch (error) {
      options.signal?.throwIfAborted();
      report.refused.push({ path, ...problemOf(error) });
      if (!options.dryRun) report.failures.push(problemOf(error));
    }
  }
  return completed(report);
}
