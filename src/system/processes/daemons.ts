import { existsSync } from 'node:fs';
import { orNothing } from '../../shared/or-nothing.ts';
import { isInside } from '../../shared/paths.ts';
import { nearestCheckout } from '../git/nearest-checkout.ts';
import type { ProcessInfo } from '../platform/types.ts';
import { platform } from '../platform.ts';

/** These start commands for any directory, and every such command inherits their mark. */
export const MULTIPLEXER = /^(tmux|screen|zellij)\b|^PM2 v/i;

/** A user has one of each, which serves every checkout through a socket or a window. */
const ONE_PER_USER =
  /^(code|code-insiders|codium|cursor|Electron|zed|zed-editor|sublime_text|emacs|firefox(-bin|-esr)?|(google )?chrome|chromium.*|brave|msedge|gpg-agent|keyboxd|watchman|adb|sccache|ollama|limactl|colima|gvproxy|dockerd)$/i;
const AUTOMATED = /-(headless|remote-debugging|juggler|marionette|batch)/;

const ONE_PER_USER_COMMAND = /^ssh: .* \[mux\]|GradleDaemon|credential-cache--daemon/;

export const isOnePerUser = (name: string, description: string): boolean =>
  (ONE_PER_USER.test(name) && !AUTOMATED.test(description)) || ONE_PER_USER_COMMAND.test(description);

export interface Marked {
  /** The marked processes and their descendants. */
  members: ProcessInfo[];
  lineageOf(pid: number): ProcessInfo[];
  descriptions: Map<number, string>;
}

export const isInCheckout = (directory: string | undefined): boolean =>
  directory !== undefined && existsSync(directory) && !!orNothing(() => nearestCheckout(directory));

/**
 * The members that must stay, because they work for others or are the parent of one that does. A mark shows only who
 * started a daemon, not who has used it since. `anyParent` also keeps what runs in another checkout under any program.
 */
export async function findDaemonsToKeep(
  { members, lineageOf, descriptions }: Marked,
  root: string | undefined,
  anyParent: boolean,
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
  const kept = new Set<ProcessInfo>();
  for (const member of members) {
    const lineage = lineageOf(member.pid);
    const nearest = lineage.find((info) => isRun(info) || isPersonal(info));
    if (nearest && isPersonal(nearest)) {
      kept.add(member);
      continue;
    }
    // From here upwards to the first process that runs in the worktree.
    const end = lineage.findIndex(isHere);
    const isOthersWork = lineage
      .slice(0, end < 0 ? undefined : end)
      .some(
        (info, index) =>
          members.includes(info) &&
          (MULTIPLEXER.test(lineage[index + 1]?.name ?? '') ||
            (anyParent && isInCheckout(directories.get(info.pid)))),
      );
    if (isOthersWork) for (const info of lineage) kept.add(info);
  }
  return new Set(members.filter((member) => kept.has(member)));
}
