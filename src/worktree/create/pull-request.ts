import type { Notice } from '../../features/notices.ts';
import { asWtEnvError, WtEnvError } from '../../shared/errors.ts';
import { fetchQuietly, listRemotes } from '../../system/git/fetch.ts';
import { isContained, resolveCommit } from '../../system/git/history.ts';
import { noHooks } from '../../system/git/hooks.ts';
import { git } from '../../system/git/run.ts';
import { type PullRequest, remoteFor } from './request-name.ts';

export interface Fetching {
  /** The main checkout, from which git resolves a relative remote URL. */
  source: string;
  commonDir: string;
  signal: AbortSignal | undefined;
}

export async function fetchPullRequest(
  request: PullRequest,
  { source, commonDir, signal }: Fetching,
): Promise<string> {
  const remote = remoteFor(request, await listRemotes(source));
  // Not FETCH_HEAD: every other `new` writes it too, and its date says when the default branch was last fetched.
  const holder = `refs/wt-env/pull/${request.number}-${remote}`;
  const fetchErrors: string[] = [];
  for (const ref of request.refs) {
    const fetchError = await fetchQuietly(
      source,
      commonDir,
      ['--no-write-fetch-head', '--', remote, `+${ref}:${holder}`],
      signal,
    );
    const commit = fetchError === undefined && (await resolveCommit(source, holder));
    if (commit)
      return git(source, ['update-ref', '-d', holder], { config: await noHooks(source) }).then(() => commit);
    fetchErrors.push(fetchError ?? '');
  }
  throw new WtEnvError(`Cannot fetch #${request.number} from ${remote}: ${fetchErrors[0]}`, {
    hint: `Check the number, and that \`git fetch ${remote}\` works without a prompt.`,
  });
}

/**
 * A pull request's branch may exist from an earlier `new`. With `mayMove` it is fast-forwarded if possible;
 * any other difference is reported. Gives the branch's commit.
 */
export async function catchUp(
  request: PullRequest,
  local: { branch: string; commit: string; mayMove: boolean },
  fetching: Fetching,
  warnings: Notice[],
): Promise<string> {
  const { branch, commit, mayMove } = local;
  const { source, signal } = fetching;
  const latest = await fetchPullRequest(request, fetching).catch((error) => {
    signal?.throwIfAborted();
    warnings.push({
      kind: 'not-fetched',
      subject: branch,
      detail: asWtEnvError(error).message.replace(/\n.*/s, ''),
    });
    return commit;
  });
  if (await isContained(source, latest, [commit])) return commit;
  if (mayMove && (await isContained(source, commit, [latest]))) {
    await git(source, ['update-ref', `refs/heads/${branch}`, latest, commit], {
      config: await noHooks(source),
    });
    return latest;
  }
  warnings.push({ kind: 'request-differs', subject: branch, command: `git reset --keep ${latest}` });
  return commit;
}
