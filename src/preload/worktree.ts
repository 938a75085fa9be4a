import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import type { Table } from '../features/redirect/table.ts';
import { orNothing } from '../shared/or-nothing.ts';

/** The provisioned worktree in which this process began. */
export interface Worktree {
  root: string;
  /** The process's directory, relative to the root. */
  directory: string;
  /** The table as it is now, or as it last was. */
  table(): Table | undefined;
}

const read = (path: string): string | undefined =>
  existsSync(path) ? orNothing(() => readFileSync(path, 'utf8')) : undefined;

/** The id of the checkout whose root this is; `null` for a linked worktree that has none. */
function idAt(root: string): string | null | undefined {
  const isLinked = statSync(`${root}/.git`, { throwIfNoEntry: false })?.isFile();
  const gitDir = isLinked
    ? resolve(root, read(`${root}/.git`)?.slice('gitdir: '.length).trimEnd() ?? '')
    : `${root}/.git`;
  for (const folder of [`${gitDir}/wt-env`, `${root}/.hg/wt-env`, `${root}/.svn/wt-env`, `${root}/.wt-env`]) {
    const id = read(`${folder}/id`)?.trim();
    if (id && !id.includes('/')) return id;
  }
  return isLinked && existsSync(`${gitDir}/commondir`) ? null : undefined;
}

function follow(file: string): Worktree['table'] {
  let known: { version: string; table: Table } | undefined;
  return () => {
    try {
      const { ino, size, mtimeMs } = statSync(file);
      const version = `${ino} ${size} ${mtimeMs}`;
      if (known?.version !== version) known = { version, table: JSON.parse(readFileSync(file, 'utf8')) };
    } catch {
      // A process that outlives `down`, or has too many files open, must not turn to the main checkout's servers.
    }
    return known?.table.isOn ? known.table : undefined;
  };
}

/** By the process's directory. When that is in no checkout, as a test's temporary one is, by its script's. */
export function findWorktree(start: string, script?: string): Worktree | undefined {
  let isInCheckout = false;
  // A submodule has no id, and belongs to the worktree around it.
  for (let root = start; root !== dirname(root); root = dirname(root)) {
    const id = idAt(root);
    isInCheckout ||= id !== undefined || existsSync(`${root}/.git`);
    if (id === null) break;
    if (id)
      return {
        root,
        directory: start.slice(root.length + 1) || '.',
        table: follow(`${import.meta.dirname}/tables/${id}.json`),
      };
  }
  return isInCheckout || !script?.startsWith('/') ? undefined : findWorktree(dirname(script));
}
