import { isContained } from './history.ts';
import { askGit, git } from './run.ts';

/** A probe commit needs an author, and a fixed date makes the same object each time. */
const PROBE_IDENTITY = Object.fromEntries(
  ['AUTHOR', 'COMMITTER'].flatMap((role) => [
    [`GIT_${role}_NAME`, 'wt-env'],
    [`GIT_${role}_EMAIL`, 'wt-env@localhost'],
    [`GIT_${role}_DATE`, '@1000000000 +0000'],
  ]),
);

const MADE_A_COMMIT = /^(?:commit|cherry-pick|revert|am)\b/;
const STARTED_OVER = /^(?:reset|branch):/;

/** A branch that was only just made is contained in its base too, and somebody is about to work on it. */
async function hadCommits(directory: string, branch: string, tip: string, base: string): Promise<boolean> {
  const log = await askGit(directory, ['reflog', 'show', '--format=%gs', `refs/heads/${branch}`, '--']);
  const lastWork = log?.split('\n').find((entry) => MADE_A_COMMIT.test(entry) || STARTED_OVER.test(entry));
  if (MADE_A_COMMIT.test(lastWork ?? '')) return true;
  // Commits made elsewhere: the branch has a namesake on a remote or is a pull request, and a merge commit took it in.
  const isFetched =
    /^pr-\d/.test(branch) || (await git(directory, ['for-each-ref', `refs/remotes/*/${branch}`])) !== '';
  if (!isFetched) return false;
  const later = await git(directory, ['rev-list', '--first-parent', '--parents', base, `^${tip}`]);
  return later !== '' && later.trimEnd().split('\n').at(-1)?.split(' ')[1] !== tip;
}

/** Whether `base` has an equal change for each commit that it lacks of `tip`. */
async function hasEqualCommits(directory: string, tip: string, base: string): Promise<boolean> {
  const marks = await git(directory, ['cherry', base, tip]);
  return marks !== '' && !/^\+/m.test(marks);
}

async function wasSquashed(directory: string, tip: string, base: string): Promise<boolean> {
  const fork = await askGit(directory, ['merge-base', base, tip]);
  // With no change at all, it would match any empty commit.
  if (!fork || (await askGit(directory, ['diff-tree', '--quiet', fork, tip])) !== undefined) return false;
  const probe = ['commit-tree', '--no-gpg-sign', '-m', 'probe', '-p', fork, `${tip}^{tree}`];
  return hasEqualCommits(directory, (await git(directory, probe, { env: PROBE_IDENTITY })).trim(), base);
}

/** Whether the branch's work has reached `base`, by a merge, a rebase or a squash. */
export async function isMerged(
  directory: string,
  branch: string,
  tip: string,
  base: string,
): Promise<boolean> {
  if (await isContained(directory, tip, [base])) return hadCommits(directory, branch, tip, base);
  return (await hasEqualCommits(directory, tip, base)) || wasSquashed(directory, tip, base);
}
