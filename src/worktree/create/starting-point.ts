import type { Notice } from '../../features/notices.ts';
import { digest } from '../../shared/digest.ts';
import { UsageError } from '../../shared/errors.ts';
import { ancestorsOf } from '../../shared/paths.ts';
import { shellQuote } from '../../shared/shell-quote.ts';
import { fetchQuietly, lastFetchTime } from '../../system/git/fetch.ts';
import { resolveCommit } from '../../system/git/history.ts';
import {
  branchKeyIn,
  DEFAULT_BRANCH_PATTERNS,
  type DefaultBranch,
  defaultBranchAmong,
  findRefs,
  type Ref,
} from '../../system/git/refs.ts';
import { withLock } from '../../system/lock.ts';
import { catchUp, type Fetching, fetchPullRequest } from './pull-request.ts';
import type { PullRequest } from './request-name.ts';

const STALE_MS = 24 * 60 * 60 * 1000;
const FETCH_CAP_MS = 5000;

export interface StartingPoint {
  branch: string;
  commit: string;
  /** Whether the branch has yet to be made. */
  isNew: boolean;
  /** The remote's branch that a new one follows. */
  upstream?: string;
  warnings: Notice[];
}

export interface WantedBranch {
  branch: string;
  /** `fresh`, `head` or a ref; only for a branch that does not exist yet. */
  base: () => Promise<string>;
  baseIsStated: boolean;
  /** The current checkout's commit, when git has already said. */
  head: string | undefined;
  pullRequest: PullRequest | undefined;
  /** The remote's branch, when the user named the remote. */
  remoteRef: string | undefined;
}

async function commitOf(directory: string, ref: string): Promise<string> {
  const commit = await resolveCommit(directory, ref);
  if (commit) return commit;
  const hint =
    ref === 'HEAD'
      ? 'Make a first commit, then run the command again.'
      : 'Give --base fresh, --base head, or a branch, tag or commit.';
  throw new UsageError(`There is no commit ${ref} to start the new branch from.`, { hint });
}

/** The tip of the remote's default branch, fetched first if the last fetch is over a day old. */
async function freshCommit(
  { remote, branch, commit }: DefaultBranch,
  { source, commonDir, signal }: Fetching,
  warnings: Notice[],
): Promise<string> {
  const tracking = `refs/remotes/${remote}/${branch}`;
  const isStale = (): boolean => Date.now() - lastFetchTime(commonDir) > STALE_MS;
  if (!isStale()) return commit;
  // The deadline includes the wait for the lock, so many `new` commands at once take no longer than one.
  const deadline = AbortSignal.timeout(FETCH_CAP_MS);
  const fetch = async () =>
    isStale()
      ? fetchQuietly(source, commonDir, ['--', remote, `+refs/heads/${branch}:${tracking}`], deadline)
      : undefined;
  const fetchError = await withLock(`fetch-${digest(commonDir)}`, fetch, { signal });
  if (fetchError !== undefined)
    warnings.push({
      kind: 'not-fetched',
      subject: `${remote}/${branch}`,
      detail: fetchError.replace(/\n.*/s, ''),
    });
  return commitOf(source, tracking);
}

/** `origin/login` stands for that remote's `login`, unless a local branch has the whole name. */
export async function withoutRemote(
  directory: string,
  name: string,
): Promise<{ name: string; remoteRef?: string }> {
  const remoteRef = `refs/remotes/${name}`;
  const refs = name.includes('/')
    ? (await findRefs(directory, [remoteRef, `refs/heads/${name}`])).map((ref) => ref.name)
    : [];
  return refs.join() === remoteRef && !name.endsWith('/HEAD')
    ? { name: name.slice(name.indexOf('/') + 1), remoteRef }
    : { name };
}

/** On a disk that ignores case, git would let `Main` hide a packed `main`, and would file `Feat/x` under `feat/`. */
function refuseOtherCase(branch: string, refs: Ref[], commonDir: string): void {
  const keyOf = branchKeyIn(commonDir);
  const prefixesOf = (name: string): string[] => [name, ...ancestorsOf(name).toReversed()];
  const branches = refs.flatMap(({ name }) => name.match(/^refs\/heads\/(.*)/)?.[1] ?? []);
  for (const typed of prefixesOf(branch)) {
    for (const existing of branches) {
      const clash = prefixesOf(existing).find((prefix) => prefix !== typed && keyOf(prefix) === keyOf(typed));
      if (clash === undefined) continue;
      throw new UsageError(
        `The branch ${existing} exists, and this disk does not tell ${typed} from ${clash}: it ignores case.`,
        {
          hint: `Choose another name, or spell it as git has it: wt-env new ${shellQuote(clash + branch.slice(typed.length))}`,
        },
      );
    }
  }
}

export async function findStartingPoint(
  root: string,
  wanted: WantedBranch,
  fetching: Fetching,
): Promise<StartingPoint> {
  const { branch, base, baseIsStated, head, pullRequest, remoteRef } = wanted;
  const refs = await findRefs(root, ['refs/heads', `refs/remotes/*/${branch}`, ...DEFAULT_BRANCH_PATTERNS]);
  const warnings: Notice[] = [];
  const local = refs.find(({ name }) => name === `refs/heads/${branch}`)?.commit;
  if (local && baseIsStated) warnings.push({ kind: 'base-ignored', subject: branch });
  if (local) {
    const commit = pullRequest
      ? await catchUp(pullRequest, { branch, commit: local, mayMove: true }, fetching, warnings)
      : local;
    return { branch, commit, isNew: false, warnings };
  }
  refuseOtherCase(branch, refs, fetching.commonDir);

  const remotes = refs.filter(({ name }) => name.replace(/^refs\/remotes\/[^/]+\//, '') === branch);
  const remote =
    remotes.find(({ name }) => name === (remoteRef ?? `refs/remotes/origin/${branch}`)) ?? remotes[0];
  if (remote && !baseIsStated && !pullRequest)
    return { branch, commit: remote.commit, isNew: true, upstream: remote.name, warnings };

  const resolveBase = async (from: string): Promise<string> => {
    if (from !== 'fresh' && from !== 'head') return commitOf(root, from);
    const usual = from === 'fresh' ? defaultBranchAmong(refs) : undefined;
    if (usual) return freshCommit(usual, fetching, warnings);
    return head && !/^0+$/.test(head) ? head : commitOf(root, 'HEAD');
  };
  const commit = await (pullRequest ? fetchPullRequest(pullRequest, fetching) : resolveBase(await base()));
  return { branch, commit, isNew: true, warnings };
}
