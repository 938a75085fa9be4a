import { join, resolve } from 'node:path';
import { readClaudeSettings } from '../config/claude-settings.ts';
import { readerOf } from '../config/load-config.ts';
import { generatedName, parsePullRequest } from '../plan/worktree-request.ts';
import { UsageError, WtEnvError } from '../shared/errors.ts';
import type { Notice } from '../shared/notices.ts';
import { IncompleteError, type NewReport, type UpReport } from '../shared/reports.ts';
import { shellQuote } from '../shared/shell-quote.ts';
import { digest, listIfPresent, lstatIfPresent, realPath } from '../system/files.ts';
import { runPostCheckout } from '../system/git/checkout.ts';
import { isValidBranchName } from '../system/git/refs.ts';
import { randomId, readRepositoryId } from '../system/identity.ts';
import { withLock } from '../system/lock.ts';
import { configAt, createWorktree, finishCheckout, isHalfMade } from './new/create.ts';
import { findStartingPoint } from './new/starting-point.ts';
import { type Checkout, openCheckout } from './support/checkout.ts';
import type { CommonOptions } from './support/options.ts';
import { findSource, type Source } from './support/source.ts';
import { isTrustedCommit } from './support/trust.ts';
import { upWith } from './up.ts';

export interface NewOptions extends CommonOptions {
  /** A new or existing branch, `#1234`, or a pull or merge request's URL. Generated when absent. */
  name?: string | undefined;
  /** Where a new branch starts: `fresh`, `head` or a ref. */
  base?: string | undefined;
  path?: string | undefined;
  /** As for `up`. */
  unattended?: boolean | undefined;
}

/** Where a host keeps its worktrees, and what it calls their branches. */
export interface Layout {
  folder(source: string): string;
  branch(name: string): string;
}

const OWN_LAYOUT: Layout = { folder: (source) => `${source}.worktrees`, branch: (name) => name };

interface Place {
  path: string;
  created: boolean;
  isNarrowedByUs: boolean;
  warnings: Notice[];
}

async function findOrCreate(
  checkout: Checkout,
  commonDir: string,
  source: Source,
  name: string,
  options: NewOptions,
  layout: Layout,
): Promise<Place> {
  const { signal } = options;
  const pullRequest = parsePullRequest(options.name ?? '');
  const branch = layout.branch(name);
  const path = realPath(
    options.path === undefined
      ? join(layout.folder(source.root), name)
      : resolve(options.cwd ?? '.', options.path),
  );
  const existing =
    source.worktrees.find((worktree) => worktree.path === path) ??
    source.worktrees.find((worktree) => worktree.branch === branch && !worktree.bare);
  if (existing?.path === source.root) {
    throw new WtEnvError(`${name} is the main checkout, at ${source.root}.`, {
      hint: 'Choose another name: wt-env new NAME',
    });
  }
  if (existing && (existing.prunable || !lstatIfPresent(existing.path))) {
    throw new WtEnvError(`git still lists ${existing.path}, but that directory is gone.`, {
      hint: `Run: wt-env rm ${shellQuote(existing.path)}`,
    });
  }
  if (existing && options.path !== undefined && (existing.path !== path || existing.branch !== branch)) {
    throw new WtEnvError(
      `${existing.path} already has ${existing.branch ?? 'a detached HEAD'} checked out.`,
      { hint: 'Choose another name or path.' },
    );
  }
  if (existing && !isHalfMade(existing.path))
    return { path: existing.path, created: false, isNarrowedByUs: false, warnings: [] };
  if (
    !existing &&
    lstatIfPresent(path) &&
    (!lstatIfPresent(path)?.isDirectory() || listIfPresent(path).length > 0)
  ) {
    throw new WtEnvError(`${path} exists and is not a worktree.`, {
      hint: 'Choose another name, or another place with --path DIR.',
    });
  }
  const host = source.worktrees.find(
    (other) => other.path !== source.root && path.startsWith(`${other.path}/`),
  );
  if (host && options.path === undefined)
    throw new UsageError(`${path} would lie inside the worktree ${host.path}.`, {
      hint: 'Choose another name.',
    });

  const base = async (): Promise<string> =>
    options.base ??
    (await readClaudeSettings(source.root, readerOf(source.root)('.claude/settings.json', Infinity)))
      .baseRef ??
    'fresh';
  const point = await findStartingPoint(checkout, commonDir, {
    branch,
    base,
    baseIsStated: options.base !== undefined,
    pullRequest,
    signal,
  });
  const trusted =
    (!pullRequest && !options.unattended) ||
    (await isTrustedCommit(source.root, point.commit, source, readRepositoryId(source.repositoryDir)));
  const config = await configAt(point.commit, source.root, trusted);
  await (existing
    ? finishCheckout(existing.path, commonDir, config, signal)
    : createWorktree(source.root, commonDir, path, point, config, signal));
  const complaint = trusted ? await runPostCheckout(existing?.path ?? path, point.commit) : undefined;
  if (complaint !== undefined)
    point.warnings.push({ kind: 'hook-failed', subject: 'post-checkout', detail: complaint });
  return {
    path: existing?.path ?? path,
    created: true,
    isNarrowedByUs: config.sparse.length > 0,
    warnings: point.warnings,
  };
}

export async function newWorktreeIn(layout: Layout, options: NewOptions): Promise<NewReport> {
  const pullRequest = parsePullRequest(options.name ?? '');
  const name = pullRequest ? `pr-${pullRequest.number}` : (options.name ?? generatedName(randomId()));
  // A valid branch name has no `..` and no leading slash, so it cannot leave the worktrees' folder either.
  const [checkout, isValid] = await Promise.all([openCheckout(options.cwd), isValidBranchName(name)]);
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
  const place = await withLock(
    `new-${digest(commonDir + name)}`,
    async () => {
      const source = await findSource(checkout, undefined, undefined);
      return {
        ...(await findOrCreate(checkout, commonDir, source, name, options, layout)),
        source: source.root,
      };
    },
    options,
  );
  const { path, created, isNarrowedByUs, warnings } = place;
  const extend = (report: UpReport): NewReport => ({
    ...report,
    path,
    created,
    warnings: [...warnings, ...report.warnings],
  });
  // A pull request's branch stays a stranger's when it is reopened by its name.
  const unattended = options.unattended || /^pr-\d+$/.test(name);
  try {
    return extend(
      await upWith({ ...options, cwd: path, unattended }, { name, isNarrowedByUs, source: place.source }),
    );
  } catch (error) {
    throw error instanceof IncompleteError ? new IncompleteError(extend(error.report)) : error;
  }
}

/** Creates a worktree, or reopens the one of that name, and provisions it. */
export function newWorktree(options: NewOptions = {}): Promise<NewReport> {
  return newWorktreeIn(OWN_LAYOUT, options);
}
