import { claude } from '../hosts/claude/index.ts';
import type { Site } from '../hosts/host.ts';
import type { Host } from '../hosts/index.ts';
import { DEFINITIONS, hostNamed } from '../hosts/index.ts';
import { addHooks, removeHooks } from '../hosts/install.ts';
import { isUsed, openSite, statusOf, statusOfAll } from '../hosts/used-hosts.ts';
import { UsageError, WtEnvError } from '../shared/errors.ts';
import type { HookStatus, HooksReport } from '../shared/reports.ts';
import { readBytes } from '../system/files.ts';
import { withRepositoryLock } from '../system/git/config.ts';

export interface HookOptions {
  /** Any directory of the repository. Hooks go into its main checkout. */
  cwd?: string | undefined;
  /** Without one, `installHooks` takes git and the hosts in use, and `uninstallHooks` takes all. */
  host?: Host | undefined;
}

export interface InstallHookOptions extends HookOptions {
  /** Claude Code lets wt-env create and remove its worktrees. */
  create?: boolean | undefined;
}

/** For each host, whether the repository uses it and whether wt-env's hooks are installed. */
export async function hookStatus({ cwd }: Pick<HookOptions, 'cwd'> = {}): Promise<HookStatus[]> {
  return statusOfAll(await openSite(cwd));
}

/** Whether an earlier install had `--create`, which a plain `hook install` keeps. */
async function createsAlready(site: Site): Promise<boolean> {
  const { file } = await statusOf(claude, site);
  return /"WorktreeCreate"[^\]]*wt-env hook run /.test(readBytes(file)?.toString() ?? '');
}

/** Adds wt-env's hooks to a host's files. */
export async function installHooks({ cwd, host, create }: InstallHookOptions = {}): Promise<HooksReport> {
  const named = host === undefined ? undefined : hostNamed(host);
  if (create && named && named !== claude)
    throw new UsageError('--create is only for Claude Code.', {
      hint: 'Run: wt-env hook install claude --create',
    });
  const site = await openSite(cwd);
  const { root, commonDir } = site;
  if (root === commonDir && (create || (host ?? 'git') !== 'git')) {
    throw new WtEnvError(`${root} has no main checkout to hold the host's settings.`, {
      hint: "Add a worktree for the repository's default branch, then run the command again.",
    });
  }
  const hosts = named
    ? [named]
    : DEFINITIONS.filter((other) => isUsed(other, site) || (create && other === claude));
  return withRepositoryLock(commonDir, async () => {
    const creates = create ?? (!named && (await createsAlready(site)));
    return { version: 1, hooks: await addHooks(hosts, site, creates) };
  });
}

/** Removes wt-env's hooks from a host's files, and leaves the rest of each file as it was. */
export async function uninstallHooks({ cwd, host }: HookOptions = {}): Promise<HooksReport> {
  const hosts = host === undefined ? DEFINITIONS : [hostNamed(host)];
  const site = await openSite(cwd);
  return { version: 1, hooks: await withRepositoryLock(site.commonDir, () => removeHooks(hosts, site)) };
}
