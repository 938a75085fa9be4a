import { basename } from 'node:path';
import type { WorktreeRecord } from '../../journal/format.ts';
import { sharedPortsIn } from '../../shared/redirect-options.ts';
import { isInThisCheckout } from '../../system/git/nearest-checkout.ts';
import { PORT_FORWARDER } from '../../system/listeners.ts';
import { packagedPath } from '../../system/packaged-file.ts';
import type { NamedProcess, ProcessInfo } from '../../system/platform/types.ts';
import { platform } from '../../system/platform.ts';
import { isInCheckout, isOnePerUser, MULTIPLEXER } from '../../system/processes/daemons.ts';
import { markFilesOf } from '../../system/processes/mark-file.ts';
import { findMarked } from '../../system/processes/owned.ts';
import { commandIn, lineages } from '../../system/processes/table.ts';
import { isOwnApp } from '../redirect/holders.ts';

/** A process that does the worktree's work. */
export interface Suspect extends NamedProcess {
  /** The ports that `run --shared` has given it. */
  shared: number[];
  /** It is the project's own program, and not a global tool that was started here. */
  isApp: boolean;
}

const SHELL = /^(?:(?:ba|da|a|z|k|mk|c|tc)?sh|fish|nu|pwsh|elvish|xonsh)$/;
const EDITOR_OR_AGENT =
  /^(?:n?vim?|vim\.\w+|gvim|nano|hx|helix|kak|micro|emacs.*|idea|goland|pycharm|rubymine|phpstorm|webstorm|rider|datagrip|dbeaver|(?:code|cursor|windsurf) helper.*|claude|codex.*|cursor-agent|opencode|gemini|aider)$/i;
/** What an editor or an agent starts for itself, under the name of a runtime. */
const EDITOR_TOOL =
  /\/\.(?:vscode|cursor|windsurf)[\w-]*\/(?:bin|cli|extensions)\/|[/-](?:language-?server|lsp)\b|\bmcp-server|@modelcontextprotocol\/|-mcp\b/;
/** By its title under `run`, its script, or the mark of a program that copies a database. */
const WT_ENV =
  /^wt-env:|^(?:\S*node[\0 ])?[^\0 ]*\bwt-env(?:\/dist\/[\w-]+\.js)?(?:[\0 ]|$)|wt-env:\w+\/databases\//;

function isBystander({ name }: NamedProcess, description: string, root: string): boolean {
  const command = commandIn(description);
  return (
    WT_ENV.test(description) ||
    command.includes(packagedPath('dist/')) ||
    EDITOR_OR_AGENT.test(name) ||
    // Only its program and script count, and a project may itself be named `shop-mcp`.
    EDITOR_TOOL.test(command.split(/[\0 ]/, 3).join(' ').replaceAll(root, '')) ||
    isOnePerUser(name, description) ||
    PORT_FORWARDER.test(name)
  );
}

/**
 * The processes that run in the worktree, however they were started, and those with its mark that have left it for
 * no other checkout. `undefined` when working directories cannot be learnt.
 */
export async function findSuspects(
  { id, root }: WorktreeRecord,
  table: ProcessInfo[],
): Promise<Suspect[] | undefined> {
  const [directories, marked] = await Promise.all([
    platform.openPaths([process.pid, ...table.map(({ pid }) => pid)], 'cwd'),
    markFilesOf(id).length > 0 ? findMarked(id, table) : undefined,
  ]);
  if (directories.size === 0) return undefined;
  const lineageOf = lineages(table);
  const members = table.filter((info) => {
    const directory = directories.get(info.pid);
    if (info.pid === process.pid || SHELL.test(info.name)) return false;
    if (isInThisCheckout(root, directory)) return true;
    // Every window of a tmux that `run` started has the mark.
    return (
      marked?.members.includes(info) &&
      !isInCheckout(directory) &&
      !lineageOf(info.pid).some((above) => MULTIPLEXER.test(above.name) && marked.members.includes(above))
    );
  });
  const pids = new Set(members.flatMap(({ pid }) => lineageOf(pid).map((info) => info.pid)));
  const descriptions = marked?.descriptions ?? (await platform.describe([...pids]));
  const programs = await platform.openPaths(
    members.map(({ pid }) => pid),
    'exe',
  );
  const describe = ({ pid }: NamedProcess): string => descriptions.get(pid) ?? '';
  return members
    .filter((info) => !isBystander(info, describe(info), root))
    .map(({ pid, name }) => ({
      pid,
      name,
      isApp: isOwnApp(basename(programs.get(pid) ?? name), descriptions.get(pid) ?? '', root),
      shared: lineageOf(pid).flatMap((info) => sharedPortsIn(describe(info))),
    }));
}
