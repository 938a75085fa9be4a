import { existsSync } from 'node:fs';
import { isInside } from '../../shared/paths.ts';
import { nearestCheckout } from '../../system/git/nearest-checkout.ts';
import type { ProcessInfo } from '../../system/platform/types.ts';
import { platform } from '../../system/platform.ts';

/** These run whatever any directory asks of them, and hand their own marks on to it. */
const HOST = /^(tmux|screen|zellij)\b|^PM2 v/i;

/** A user has one of each, which serves every checkout through a socket or a window. */
const ONE_PER_USER =
  /^(code|code-insiders|codium|cursor|Electron|zed|zed-editor|sublime_text|emacs|firefox(-bin|-esr)?|(google )?chrome|chromium.*|brave|msedge|gpg-agent|keyboxd|watchman|adb|sccache|ollama|limactl|colima|gvproxy|dockerd)$/i;
const AUTOMATED = /-(headless|remote-debugging|juggler|marionette|batch)/;

const SHARED_BY_COMMAND = /^ssh: .* \[mux\]|GradleDaemon|credential-cache--daemon/;

const isOnePerUser = (name: string, description: string): boolean =>
  (ONE_PER_USER.test(name) && !AUTOMATED.test(description)) || SHARED_BY_COMMAND.test(description);

export interface Claimed {
  /** The marked processes and their descendants. */
  members: ProcessInfo[];
  lineageOf(pid: number): ProcessInfo[];
  descriptions: Map<number, string>;
}

function isInCheckout(directory: string | undefined): boolean {
  try {
    return directory !== undefined && existsSync(directory) && nearestCheckout(directory) !== undefined;
  } catch {
    return false;
  }
}

/**
 * The members that must stay, because they work for others or host something that does. A mark shows only who
 * started a daemon, not who has used it since. `anyHost` also counts programs that are not known as hosts.
 */
export async function findShared(
  { members, lineageOf, descriptions }: Claimed,
  root: string | undefined,
  anyHost: boolean,
): Promise<Set<ProcessInfo>> {
  const directories = await platform.openPaths(
    members.map(({ pid }) => pid),
    'cwd',
  );
  const isHere = ({ pid }: ProcessInfo): boolean =>
    root !== undefined && isInside(root, directories.get(pid) ?? '/');
  const isPersonal = (info: ProcessInfo): boolean =>
    members.includes(info) && isOnePerUser(info.name, descriptions.get(info.pid) ?? '');
  // A `wt-env run` that was typed in an editor's terminal is the worktree's again.
  const isRun = ({ pid }: ProcessInfo): boolean => descriptions.get(pid)?.startsWith('wt-env:') ?? false;
  const shared = new Set<ProcessInfo>();
  for (const member of members) {
    const lineage = lineageOf(member.pid);
    const nearest = lineage.find((info) => isRun(info) || isPersonal(info));
    if (nearest && isPersonal(nearest)) {
      shared.add(member);
      continue;
    }
    // From here upwards to the first process that runs in the worktree.
    const end = lineage.findIndex(isHere);
    const isOthersWork = lineage
      .slice(0, end < 0 ? undefined : end)
      .some(
        (info, index) =>
          members.includes(info) &&
          (HOST.test(lineage[index + 1]?.name ?? '') || (anyHost && isInCheckout(directories.get(info.pid)))),
      );
    if (isOthersWork) for (const info of lineage) shared.add(info);
  }
  return new Set(members.filter((member) => shared.has(member)));
}
