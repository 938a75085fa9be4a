import { join, relative } from 'node:path';
import { holdsHooks } from '../hosts/editing/editors.ts';
import { joinGlobalHook, leaveGlobalHook, servesOthers } from '../hosts/editing/global-hook.ts';
import { type Edit, planInstall, planUninstall } from '../hosts/editing/host-file.ts';
import { removeLauncher, writeLauncher } from '../hosts/editing/launcher.ts';
import { readReceipts, removeReceipt } from '../hosts/editing/receipts.ts';
import { CLI_PATH } from '../hosts/editing/templates.ts';
import {
  HOSTS,
  type HookChange,
  type HookStatus,
  type HooksReport,
  type Host,
  hostNamed,
} from '../hosts/names.ts';
import type { Site, Wiring } from '../hosts/types.ts';
import { isUsed, wiringsOf } from '../hosts/wirings.ts';
import { UsageError, WtEnvError } from '../shared/errors.ts';
import { isInside } from '../shared/paths.ts';
import { readBytes, removeEmptyDirectories } from '../system/files.ts';
import { withRepositoryLock } from '../system/git/config.ts';
import { listWorktrees } from '../system/git/worktrees.ts';
import { openCheckout } from '../worktree/checkout.ts';
import { mainCheckoutOf } from '../worktree/source.ts';

export interface HookOptions {
  /** Any directory of the repository. Hooks go into its main checkout. */
  cwd?: string | undefined;
  /** Without one, `installHooks` takes git and the hosts in use, and `uninstallHooks` takes all. */
  host?: Host | undefined;
}

export interface InstallHookOptions extends HookOptions {
  /** Claude Code hands the making and removing of its worktrees to wt-env. */
  create?: boolean | undefined;
}

/** `cli` is the wt-env that hooks are to run. */
async function openSite(cwd: string | undefined): Promise<Site & { cli: string }> {
  const { root: here, commonDir, role } = await openCheckout(cwd);
  if (commonDir === undefined) {
    throw new WtEnvError(`${here} is not git's, so it has no worktrees to hook.`, {
      hint: 'Have the script that makes a working copy run there: wt-env up --from DIR',
    });
  }
  const isMain = role === 'main' || role === 'copy';
  const root = isMain
    ? here
    : ((await mainCheckoutOf(commonDir, await listWorktrees(commonDir))) ?? commonDir);
  // A worktree's own copy goes with the worktree, and changes with its branch.
  const cli =
    role === 'worktree' && isInside(here, CLI_PATH) ? join(root, relative(here, CLI_PATH)) : CLI_PATH;
  return { root, commonDir, cli };
}

async function statusOf(host: Host, site: Site): Promise<HookStatus> {
  const [chief, ...others] = (await wiringsOf(host, site)) as [Wiring, ...Wiring[]];
  const needed = chief.isShared ? [chief, ...others] : [chief];
  const installed = !chief.isForeign && needed.every(({ file }) => holdsHooks(readBytes(file)));
  return { host, used: installed || isUsed(host, site), installed, file: chief.file };
}

const statusOfAll = (site: Site): Promise<HookStatus[]> =>
  Promise.all(HOSTS.map((host) => statusOf(host, site)));

/** For each host, whether the repository uses it and whether wt-env is wired into it. */
export async function hookStatus({ cwd }: Pick<HookOptions, 'cwd'> = {}): Promise<HookStatus[]> {
  return statusOfAll(await openSite(cwd));
}

async function createsAlready(site: Site): Promise<boolean> {
  const { file } = await statusOf('claude', site);
  return /"WorktreeCreate"[^\]]*wt-env hook run /.test(readBytes(file)?.toString() ?? '');
}

/** Wires wt-env into a host. Every file is checked before any is written. */
export async function installHooks({ cwd, host, create }: InstallHookOptions = {}): Promise<HooksReport> {
  const named = host === undefined ? undefined : hostNamed(host);
  if (create && named && named !== 'claude')
    throw new UsageError('--create is only for Claude Code.', {
      hint: 'Run: wt-env hook install claude --create',
    });
  const site = await openSite(cwd);
  const { root, commonDir } = site;
  if (root === commonDir && (create || (named ?? 'git') !== 'git')) {
    throw new WtEnvError(`${root} has no main checkout to hold the host's settings.`, {
      hint: "Add a worktree for the repository's default branch, then run the command again.",
    });
  }
  const hosts = named
    ? [named]
    : HOSTS.filter((other) => isUsed(other, site) || (create && other === 'claude'));
  return withRepositoryLock(commonDir, async () => {
    const creates = create ?? (!named && (await createsAlready(site)));
    const receipts = new Map(readReceipts(commonDir).map((receipt) => [receipt.file, receipt]));
    const hooks: HookChange[] = [];
    const edits: (Edit | undefined)[] = [];
    for (const each of hosts) {
      for (const wiring of await wiringsOf(each, site, creates)) {
        const { file, committed, isAuxiliary, isShared } = wiring;
        const edit = await planInstall(site, each, wiring, receipts.get(file));
        edits.push(edit, isShared ? () => joinGlobalHook(file, commonDir) : undefined);
        if (!isAuxiliary && (edit || holdsHooks(readBytes(file))))
          hooks.push({ host: each, file, action: edit ? 'installed' : 'unchanged', committed });
      }
    }
    writeLauncher(commonDir, site.cli);
    for (const edit of edits) edit?.();
    return { version: 1, hooks };
  });
}

/** Takes wt-env out of a host, and leaves the rest of its files as it was. */
export async function uninstallHooks({ cwd, host }: HookOptions = {}): Promise<HooksReport> {
  const hosts = host === undefined ? HOSTS : [hostNamed(host)];
  const site = await openSite(cwd);
  const { commonDir } = site;
  return withRepositoryLock(commonDir, async () => {
    const hooks: HookChange[] = [];
    const edits: (Edit | undefined)[] = [];
    for (const each of hosts) {
      const receipts = readReceipts(commonDir).filter((receipt) => receipt.host === each);
      const wirings = await wiringsOf(each, site);
      // Receipts also name files that the host has stopped reading, as after a change of `core.hooksPath`.
      for (const file of new Set([...wirings, ...receipts].map((place) => place.file))) {
        const { committed = false, isAuxiliary } = wirings.find((wiring) => wiring.file === file) ?? {};
        const receipt = receipts.find((candidate) => candidate.file === file);
        const edit = servesOthers(file, commonDir) ? undefined : await planUninstall(site, file, receipt);
        const forget = (): void => {
          leaveGlobalHook(file, commonDir);
          removeReceipt(commonDir, file);
        };
        edits.push(edit, forget);
        if (edit && !(isAuxiliary && hooks.at(-1)?.host === each))
          hooks.push({ host: each, file, action: 'removed', committed });
      }
    }
    for (const edit of edits) edit?.();
    if (!(await statusOfAll(site)).some(({ installed }) => installed)) removeLauncher(commonDir);
    removeEmptyDirectories([join(commonDir, 'wt-env')]);
    return { version: 1, hooks };
  });
}
