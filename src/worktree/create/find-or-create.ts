import { join } from 'node:path';
import type { NewOptions } from '../../commands/new.ts';
import type { UpContext } from '../../commands/up.ts';
import { readClaudeSettings } from '../../config/claude-settings.ts';
import { readerOf } from '../../config/load-config.ts';
import type { Notice } from '../../features/notices.ts';
import { lstatIfPresent } from '../../system/files.ts';
import { abandonCheckout } from '../../system/git/checkout.ts';
import { runPostCheckout } from '../../system/git/hooks.ts';
import { linkedGitDir } from '../../system/git/worktrees.ts';
import { randomId, readRepositoryId } from '../../system/identity.ts';
import { type Checkout, worktreeBeside } from '../checkout.ts';
import { listSource, type SourceListings } from '../listings.ts';
import { recordFor } from '../register.ts';
import { findSource } from '../source.ts';
import { headOf, isTrustedCommit } from '../trust.ts';
import { configAt, createWorktree, finishCheckout, isHalfMade } from './create.ts';
import { logInEarly } from './early-login.ts';
import { choosePlace, type Layout } from './place.ts';
import { catchUp } from './pull-request.ts';
import { isRequestBranch, parsePullRequest } from './request-name.ts';
import { findStartingPoint } from './starting-point.ts';

interface Opened {
  path: string;
  unattended: boolean;
  context: UpContext;
  warnings: Notice[];
}

/** Reopens the worktree of that name, or creates it. The caller holds the lock for the name, and aborts `finished` at its end. */
export async function findOrCreate(
  checkout: Checkout,
  commonDir: string,
  { name, remoteRef }: { name: string; remoteRef?: string },
  options: NewOptions,
  layout: Layout,
  finished: AbortSignal,
): Promise<Opened> {
  const { signal } = options;
  const source = await findSource(checkout);
  const { path, branch, existing } = choosePlace(name, source, layout, options);
  const pullRequest = parsePullRequest(options.name ?? '');
  const fetching = { source: source.root, commonDir, signal };
  // Typing `new` gives no consent to run a pull request's code, even as `pr-1234`, nor that of another branch
  // which the existing worktree has checked out.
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
  const wanted = {
    branch,
    base,
    baseIsStated: options.base !== undefined,
    head: headOf(checkout.root, source),
    pullRequest,
    remoteRef,
  };
  const point = await findStartingPoint(checkout.root, wanted, fetching);
  const { commit, warnings } = point;
  const trusted =
    !unattended ||
    (await isTrustedCommit(source.root, commit, source, readRepositoryId(source.repositoryDir)));
  const config = await configAt(commit, source.root, trusted);

  let listing: Promise<SourceListings | undefined> | undefined;
  const id = randomId();
  const record = () => recordFor(worktreeBeside(checkout, path), source, undefined, id, name);
  // If either fails, `up` tries again and reports why.
  const meanwhile = (): void => {
    listing = listSource(source).catch(() => undefined);
    listing.then((listings) => listings && logInEarly(record(), config, listings, finished)).catch(() => {});
  };
  const creation = { source: source.root, commonDir, path, config, trusted, signal, meanwhile };
  if (existing) await abandonCheckout(path).then(() => finishCheckout(creation));
  else await createWorktree(creation, point);
  const sourceListings = await listing;
  const hookError = trusted ? await runPostCheckout(path, commit) : undefined;
  if (hookError !== undefined)
    warnings.push({ kind: 'hook-failed', subject: 'post-checkout', detail: hookError });

  // A sparse checkout of the source is inherited, so only git knows whether this one is whole.
  const isWhole = !lstatIfPresent(join(linkedGitDir(path) ?? path, 'info/sparse-checkout'));
  const fresh = isWhole ? { commit, repositoryDir: source.repositoryDir } : undefined;
  const listed = { path, head: commit, branch, bare: false, locked: undefined, prunable: false };
  const worktrees = [...source.worktrees.filter((other) => other !== existing), listed];
  return {
    path,
    unattended,
    warnings,
    context: {
      name,
      made: {
        id,
        checkout: worktreeBeside(checkout, path),
        source: { ...source, worktrees },
        sourceListings,
        fresh,
      },
    },
  };
}
