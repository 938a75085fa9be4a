import { UsageError } from '../../shared/errors.ts';

export interface PullRequest {
  number: string;
  /** The refs under which the forges publish it, the likelier first. */
  refs: string[];
  /** The forge and the `owner/name` on it, when a URL gave them. */
  host?: string | undefined;
  repository?: string | undefined;
}

export function parsePullRequest(name: string): PullRequest | undefined {
  const [, host, repository, kind, inUrl] =
    name.match(
      /^https?:\/\/([^/:]+)[^/]*\/(.+?)\/(pull|-\/merge_requests|merge_requests)\/(\d+)(?:[/?#].*)?$/,
    ) ?? [];
  const number = inUrl ?? name.match(/^#(\d+)$/)?.[1];
  if (number === undefined) {
    if (!name.includes('://')) return undefined;
    throw new UsageError(`${name} is not the URL of a pull or merge request.`, {
      hint: 'Give a branch name, #1234, or a URL that ends in /pull/1234 or /-/merge_requests/1234.',
    });
  }
  const [github, gitlab] = [`refs/pull/${number}/head`, `refs/merge-requests/${number}/head`];
  return {
    number,
    host,
    repository,
    refs: kind === undefined ? [github, gitlab] : [kind === 'pull' ? github : gitlab],
  };
}

const usualRemote = (remotes: Map<string, string>): string | undefined =>
  remotes.has('origin') ? 'origin' : [...remotes.keys()][0];

/** The remote that a pull request lives on. */
export function remoteFor({ host, repository }: PullRequest, remotes: Map<string, string>): string {
  const isIt = (url: string): boolean =>
    `/${url.replace(/(?:\.git)?\/?$/, '').replace(':', '/')}`
      .toLowerCase()
      .endsWith(`/${repository?.toLowerCase()}`);
  const names = [...remotes.keys()];
  const samePath = names.filter((name) => isIt(remotes.get(name) ?? ''));
  // An SSH alias hides the host name, so it only breaks a tie between remotes with the same path.
  const isOnHost = (name: string): boolean =>
    remotes
      .get(name)
      ?.toLowerCase()
      .split(/[@:/]/)
      .includes(host?.toLowerCase() ?? '') ?? false;
  const remote = repository ? (samePath.find(isOnHost) ?? samePath[0]) : usualRemote(remotes);
  // A mirror or an alias may spell the address otherwise; only a remote that names another repository is ruled out.
  const mayMirror =
    names.length === 1 && !/^(?:https?:\/\/|ssh:\/\/|\w+@)/.test(remotes.get(names[0] ?? '') ?? '')
      ? names[0]
      : undefined;
  if (remote ?? mayMirror) return remote ?? mayMirror ?? '';
  throw new UsageError(
    `No remote of this repository is ${repository ?? 'set up'}, so the pull request cannot be fetched.`,
    {
      hint: 'Add it with `git remote add`, then run the command again.',
    },
  );
}

/** Each remote numbers its requests from 1, so only those of the usual remote are named by number alone. */
export function branchFor(request: PullRequest, remotes: Map<string, string>): string {
  const remote = remoteFor(request, remotes);
  return `pr-${request.number}${remote === usualRemote(remotes) ? '' : `@${remote}`}`;
}

export const isRequestBranch = (name: string): boolean => /^pr-\d+(?:@|$)/.test(name);
