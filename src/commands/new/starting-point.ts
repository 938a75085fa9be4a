import { type PullRequest, remoteFor } from '../../plan/worktree-request.ts';
import { UsageError, WtEnvError } from '../../shared/errors.ts';
import type { Notice } from '../../shared/notices.ts';
import { digest } from '../../system/files.ts';
import type { Branching } from '../../system/git/checkout.ts';
import { resolveCommit } from '../../system/git/history.ts';
import { fetchQuietly, findRefs, lastFetchTime, listRemotes, type Ref } from '../../system/git/refs.ts';
import { git } from '../../system/git/run.ts';
import { withLock } from '../../system/lock.ts';
import type { Checkout } from '../support/checkout.ts';

const STALE_MS = 24 * 60 * 60 * 1000;
const FETCH_CAP_MS = 5000;
const DEFAULT_BRANCH_REFS = ['HEAD', 'main', 'master'].map((name) => `refs/remotes/origin/${name}`);

export interface StartingPoint extends Branching {
  commit: string;
  warnings: Notice[];
}

export interface Wish {
  branch: string;
  /** `fresh`, `head` or a ref; only for a branch that does not exist yet. */
  base: () => Promise<string>;
  baseIsStated: boolean;
  /** The current checkout's commit, when git has already said. */
  head: string | undefined;
  pullRequest: PullRequest | undefined;
  signal: AbortSignal | undefined;
}

async function commitOf({ root }: Checkout, ref: string): Promise<string> {
  const commit = await resolveCommit(root, ref);
  if (commit) return commit;
  const hint =
    ref === 'HEAD'
      ? 'Make a first commit, then run the command again.'
      : 'Give --base fresh, --base head, or a branch, tag or commit.';
  throw new UsageError(`There is no commit ${ref} to start from.`, { hint });
}

/** The remote's default branch: fetched when stale, else as last seen. */
async function freshCommit(
  checkout: Checkout,
  commonDir: string,
  refs: Ref[],
  signal: AbortSignal | undefined,
  warnings: Notice[],
): Promise<string | undefined> {
  const cached = DEFAULT_BRANCH_REFS.flatMap((name) => refs.find((ref) => ref.name === name) ?? [])[0];
  if (cached === undefined) return undefined;
  const tracking = cached.target || cached.name;
  const isStale = (): boolean => Date.now() - lastFetchTime(commonDir) > STALE_MS;
  if (!isStale()) return cached.commit;
  // One deadline covers the wait too, so thirty at once cost no more than one.
  const deadline = AbortSignal.timeout(FETCH_CAP_MS);
  const refspec = `+refs/heads/${tracking.slice('refs/remotes/origin/'.length)}:${tracking}`;
  const fetch = async () => (isStale() ? fetchQuietly(commonDir, ['origin', refspec], deadline) : undefined);
  const complaint = await withLock(`fetch-${digest(commonDir)}`, fetch, { signal });
  if (complaint !== undefined)
    warnings.push({
      kind: 'not-fetched',
      subject: tracking.slice('refs/remotes/'.length),
      detail: complaint.split('\n')[0],
    });
  return commitOf(checkout, tracking);
}

async function fetchPullRequest(
  checkout: Checkout,
  request: PullRequest,
  signal: AbortSignal | undefined,
): Promise<string> {
  const remote = remoteFor(request, await listRemotes(checkout.root));
  // FETCH_HEAD would be shared with every other `new`, and would pass for a fetch of the default branch.
  const holder = `refs/wt-env/pull/${request.number}`;
  const complaints: string[] = [];
  for (const ref of request.refs) {
    const complaint = await fetchQuietly(
      checkout.root,
      ['--no-write-fetch-head', '--', remote, `+${ref}:${holder}`],
      signal,
    );
    if (complaint !== undefined) complaints.push(complaint);
    else {
      const commit = await commitOf(checkout, holder);
      await git(checkout.root, ['update-ref', '-d', holder]);
      return commit;
    }
  }
  throw new WtEnvError(`Cannot fetch #${request.number} from ${remote}: ${complaints[0]}`, {
    hint: `Check the number, and that \`git fetch ${remote}\` works without a prompt.`,
  });
}

export async function findStartingPoint(
  checkout: Checkout,
  commonDir: string,
  { branch, base, baseIsStated, head, pullRequest, signal }: Wish,
): Promise<StartingPoint> {
  const refs = await findRefs(checkout.root, [
    `refs/heads/${branch}`,
    `refs/remotes/*/${branch}`,
    ...DEFAULT_BRANCH_REFS,
  ]);
  const warnings: Notice[] = [];
  const local = refs.find(({ name }) => name === `refs/heads/${branch}`);
  if (local && baseIsStated) warnings.push({ kind: 'base-ignored', subject: branch });
  if (local) return { branch, commit: local.commit, warnings };

  const remotes = refs.filter(({ name }) => name.replace(/^refs\/remotes\/[^/]+\//, '') === branch);
  const remote = remotes.find(({ name }) => name.startsWith('refs/remotes/origin/')) ?? remotes[0];
  if (remote && !baseIsStated && !pullRequest)
    return { branch, start: remote.name, track: true, commit: remote.commit, warnings };

  const resolveBase = async (from: string): Promise<string> => {
    if (from !== 'fresh' && from !== 'head') return commitOf(checkout, from);
    const fresh =
      from === 'fresh' ? await freshCommit(checkout, commonDir, refs, signal, warnings) : undefined;
    return fresh ?? (head && !/^0+$/.test(head) ? head : commitOf(checkout, 'HEAD'));
  };
  const commit = await (pullRequest
    ? fetchPullRequest(checkout, pullRequest, signal)
    : resolveBase(await base()));
  return { branch, start: commit, commit, warnings };
}
