import { join } from 'node:path';
import type { HookChange } from '../shared/reports.ts';
import { readBytes, removeEmptyDirectories } from '../system/files.ts';
import { holdsHooks } from './editing/editors.ts';
import { type Edit, planInstall, planUninstall } from './editing/host-file.ts';
import { removeLauncher, writeLauncher } from './editing/launcher.ts';
import { readReceipts, removeReceipt } from './editing/receipts.ts';
import { joinGlobalHook, leaveGlobalHook, servesOthers } from './git/global-hook.ts';
import type { HostDefinition, Site } from './host.ts';
import type { Host } from './index.ts';
import { statusOfAll, wiringsOf } from './used-hosts.ts';

/** Every file is checked before any is written. The caller holds the repository's lock. */
export async function addHooks(
  hosts: HostDefinition<Host>[],
  site: Site & { cli: string },
  create: boolean,
): Promise<HookChange[]> {
  const { commonDir } = site;
  const receipts = new Map(readReceipts(commonDir).map((receipt) => [receipt.file, receipt]));
  const hooks: HookChange[] = [];
  const edits: (Edit | undefined)[] = [];
  for (const host of hosts) {
    for (const wiring of await wiringsOf(host, site, create)) {
      const { file, committed, isAuxiliary, isGlobal } = wiring;
      const edit = await planInstall(site, host.name, wiring, receipts.get(file));
      edits.push(edit, isGlobal ? () => joinGlobalHook(file, commonDir) : undefined);
      if (!isAuxiliary && (edit || holdsHooks(readBytes(file))))
        hooks.push({ host: host.name, file, action: edit ? 'installed' : 'unchanged', committed });
    }
  }
  writeLauncher(commonDir, site.cli);
  for (const edit of edits) edit?.();
  return hooks;
}

/** Every file is checked before any is written. The caller holds the repository's lock. */
export async function removeHooks(hosts: readonly HostDefinition<Host>[], site: Site): Promise<HookChange[]> {
  const { commonDir } = site;
  const hooks: HookChange[] = [];
  const edits: (Edit | undefined)[] = [];
  for (const host of hosts) {
    const receipts = readReceipts(commonDir).filter((receipt) => receipt.host === host.name);
    const wirings = await wiringsOf(host, site);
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
      if (edit && !(isAuxiliary && hooks.at(-1)?.host === host.name))
        hooks.push({ host: host.name, file, action: 'removed', committed });
    }
  }
  for (const edit of edits) edit?.();
  if (!(await statusOfAll(site)).some(({ installed }) => installed)) removeLauncher(commonDir);
  removeEmptyDirectories([join(commonDir, 'wt-env')]);
  return hooks;
}
