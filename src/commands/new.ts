import { setImmediate as nextTurn } from 'node:timers/promises';
import { readClaudeSettings } from '../config/claude-settings.ts';
import { readerOf } from '../config/load-config.ts';
import type { Notice } from '../features/notices.ts';
import { digest } from '../shared/digest.ts';
import { UsageError, WtEnvError } from '../shared/errors.ts';
import { IncompleteError, type NewReport, type UpReport } from '../shared/reports.ts';
import { abandonCheckout } from '../system/git/checkout.ts';
import { listRemotes } from '../system/git/fetch.ts';
import { runPostCheckout } from '../system/git/hooks.ts';
import { isValidBranchName } from '../system/git/refs.ts';
import { foldCase } from '../system/letter-case.ts';
import { withLock } from '../system/lock.ts';
import { type Checkout, openCheckout, worktreeBeside } from '../worktree/checkout.ts';
import { configAt, createWorktree, finishCheckout, isHalfMade } from '../worktree/create/create.ts';
import { choosePlace, type Layout } from '../worktree/create/place.ts';
import { catchUp } from '../worktree/create/pull-request.ts';
import { branchFor, isRequestBranch, parsePullRequest } from '../worktree/create/request-name.ts';
import { findStartingPoint, withoutRemote } from '../worktree/create/starting-point.ts';
import { randomId, readRepositoryId } from '../worktree/identity.ts';
import { listSource } from '../worktree/listings.ts';
import { generatedName } from '../worktree/names.ts';
import type { CommonOptions } from '../worktree/options.ts';
import { findSource } from '../worktree/source.ts';
import { headOf, isTrustedCommit } from '../worktree/trust.ts';
import { type UpContext, upWith } from './up.ts';

export interface NewOptions extends CommonOptions {
  /** A new or existing branch, `#1234`, or a pull or merge request's URL. Generated when absent. */
  name?: string | undefined;
  /** Where a new branch starts: `fresh`, `head` or a ref. */
  base?: string | undefined;
  path?: string | undefined;
  /** As for `up`. */
  unattended?: boolean | undefined;
}

const OWN_LAYOUT: Layout = { folder: (source) => `${source}.worktrees`, branch: (name) => name };

interface Opened {
  path: string;
  unattended: boolean;
  context: UpContext;
  warnings: Notice[];
}

async function findOrCreate(
  checkout: Checkout,
  commonDir: string,
  { name, remoteRef }: { name: string; remoteRef?: string },
  options: NewOptions,
  layout: Layout,
): Promise<Opened> {
  const { signal } = options;
  const source = await findSource(checkout, undefined, undefined);
  const { path, branch, existing } = choosePlace(name, source, layout, options);
  const pullRequest = parsePullRequest(options.name ?? '');
  const fetching = { source: source.root, commonDir, signal };
  // A pull request's branch stays a stranger's when it is named as a branch. So does one that nobody named.
  const unattended =
    options.unattended === true ||
    isRequestBranch(name) ||
    (existing !== undefined && existing.branch !== branch);
  if (existing && !isHalfMade(path)) {
    const warnings: Notice[] = [];
    if (pullRequest && existing.head)
      await catchUp(pullRequest, { branch, commit: existing.head, mayMove: false }, fetching, warnings);
    return { path, unattended, context: { name, likelyMain: source.root }, warnings };
  }

  const projectSettings = () => readerOf(source.root)('.claude/settings.json', Infinity);
  const base = async (): Promise<string> =>
    options.base ?? (await readClaudeSettings(source.root, projectSettings())).baseRef ?? 'fresh';
  const wish = {
    branch,
    base,
    baseIsStated: options.base !== undefined,
    head: headOf(checkout.root, source),
    pullRequest,
    remoteRef,
  };
  const point = await findStartingPoint(checkout.root, wish, fetching);
  const { commit, warnings } = point;
  const trusted =
    !unattended ||
    (await isTrustedCommit(source.root, commit, source, readRepositoryId(source.repositoryDir)));
  const config = await configAt(commit, source.root, trusted);
  const creation = { source: source.root, commonDir, path, config, trusted, signal };
  const checkingOut = existing
    ? abandonCheckout(path).then(() => finishCheckout(creation))
    : createWorktree(creation, point);
  // A turn of the event loop lets git start first. If the listing fails, `up` asks again and reports why.
  const listing = nextTurn()
    .then(() => listSource(source))
    .catch(() => undefined);
  const [sourceListings] = await Promise.all([listing, checkingOut]);
  const complaint = trusted ? await runPostCheckout(path, commit) : undefined;
  if (complaint !== undefined)
    warnings.push({ kind: 'hook-failed', subject: 'post-checkout', detail: complaint });

  const listed = { path, head: commit, branch, bare: false, locked: undefined, prunable: false };
  const worktrees = [...source.worktrees.filter((other) => other !== existing), listed];
  return {
    path,
    unattended,
    warnings,
    context: {
      name,
      made: { checkout: worktreeBeside(checkout, path), source: { ...source, worktrees }, sourceListings },
    },
  };
}

/** @internal */
export async function newWorktreeIn(layout: Layout, options: NewOptions): Promise<NewReport> {
  const pullRequest = parsePullRequest(options.name ?? '');
  const name = options.name ?? generatedName(randomId());
  // A valid branch name has no `..` and no leading slash, so it cannot leave the worktrees' folder either.
  const [checkout, isValid] = await Promise.all([
    openCheckout(options.cwd),
    pullRequest || isValidBranchName(name),
  ]);
  if (!isValid) {
    throw new UsageError(`${JSON.stringify(name)} cannot name a branch and a worktree.`, {
      hint: 'Use a name such as feat/login: no spaces, no "..", and no leading "-", "." or "/".',
    });
  }
  const { commonDir } = checkout;
  if (commonDir === undefined || checkout.role === 'copy') {
    throw new WtEnvError(`${checkout.root} is a copy or not git's, so it has no worktrees.`, {
      hint: 'Make a working copy yourself, then run there: wt-env up --from DIR',
    });
  }
  const named = pullRequest
    ? { name: branchFor(pullRequest, await listRemotes(checkout.root)) }
    : await withoutRemote(checkout.root, name);
  const open = (): Promise<Opened> => findOrCreate(checkout, commonDir, named, options, layout);
  const { path, unattended, context, warnings } = await withLock(
    `new-${digest(commonDir + foldCase(named.name))}`,
    open,
    options,
  );
  const created = context.made !== undefined;
  const extend = (report: UpReport): NewReport => ({
    ...report,
    path,
    created,
    warnings: [...warnings, ...report.warnings],
  });
  try {
    return extend(await upWith({ ...options, cwd: path, unattended }, context));
  } catch (error) {
    throw error instanceof IncompleteError ? new IncompleteError(extend(error.report)) : error;
  }
}

/** Creates a worktree, or reopens the one of that name, and provisions it. */
export function newWorktree(options: NewOptions = {}): Promise<NewReport> {
  return newWorktreeIn(OWN_LAYOUT, options);
}
