import { isAbsolute } from 'node:path';
import { shellQuote } from '../shared/shell-quote.ts';
import { valueAt } from './editing/syntax.ts';
import type { Host } from './names.ts';
import type { Entry, Wiring } from './types.ts';

export interface HostRow extends Pick<Wiring, 'template' | 'fit' | 'asItem'> {
  /** The first that exists takes the hooks; else the first is made. */
  files: [string, ...string[]];
  /** A personal file whose scripts, where it has them, win over the project's. */
  override?: string;
  /** Other paths that show that a repository uses the host. */
  signs: string[];
  /** The variables in which the host names the worktree, the main checkout and the first of its ports. */
  worktreeVariable?: string;
  mainVariable?: string;
  ports?: { variable: string; count: number };
  /** The host runs its removal hook before it knows whether git will remove the worktree. */
  mayKeepWorktree?: boolean;
}

/** The entry again at each of these paths that the file has. */
export const wherePresent = (entry: Entry, settings: unknown, paths: Entry['path'][]): Entry[] =>
  paths.filter((path) => valueAt(settings, path) !== undefined).map((path) => ({ ...entry, path }));

export const HOST_TABLE: Record<Exclude<Host, 'git'>, HostRow> = {
  claude: {
    // The one settings file of the main checkout that applies inside worktrees without being committed.
    files: ['.claude/settings.local.json'],
    template: 'claude.json',
    signs: ['.claude', 'CLAUDE.md'],
    mainVariable: 'CLAUDE_PROJECT_DIR',
  },
  codex: {
    files: ['.codex/environments/environment.toml'],
    template: 'codex.toml',
    signs: ['.codex'],
    worktreeVariable: 'CODEX_WORKTREE_PATH',
    mainVariable: 'CODEX_SOURCE_TREE_PATH',
    fit(entry, settings) {
      const platforms = ['darwin', 'linux'].map((platform) => entry.path.toSpliced(1, 0, platform));
      return [entry, ...wherePresent(entry, settings, platforms)];
    },
  },
  cursor: {
    files: ['.cursor/worktrees.json'],
    template: 'cursor.json',
    signs: ['.cursor'],
    fit: (entry, settings) => [wherePresent(entry, settings, [['setup-worktree-unix']])[0] ?? entry],
    // A string names a script, relative to the file.
    asItem: (script) =>
      typeof script === 'string' ? shellQuote(isAbsolute(script) ? script : `.cursor/${script}`) : undefined,
  },
  conductor: {
    // Making the first would turn the second off.
    files: ['.conductor/settings.toml', 'conductor.json'],
    override: '.conductor/settings.local.toml',
    template: 'conductor.toml',
    signs: ['.conductor'],
    worktreeVariable: 'CONDUCTOR_WORKSPACE_PATH',
    mainVariable: 'CONDUCTOR_ROOT_PATH',
    ports: { variable: 'CONDUCTOR_PORT', count: 10 },
  },
  worktrunk: {
    files: ['.config/wt.toml'],
    template: 'worktrunk.toml',
    signs: [],
    // `pre-create` is another name for `pre-start`.
    fit: (entry, settings) => [
      (entry.path[0] === 'pre-start' && wherePresent(entry, settings, [['pre-create']])[0]) || entry,
    ],
    // The commands of one table run at once, so ours is a step of its own, after them.
    asItem: (step) => (typeof step === 'string' ? { project: step } : step),
  },
  gtr: {
    files: ['.gtrconfig'],
    template: 'gtr.gitconfig',
    signs: [],
    worktreeVariable: 'WORKTREE_PATH',
    mainVariable: 'REPO_ROOT',
    mayKeepWorktree: true,
  },
};
