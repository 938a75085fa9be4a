import type { Path } from './editing/syntax.ts';

/** Where a repository's hooks go. */
export interface Site {
  /** The main checkout, or the repository itself when it has none. */
  root: string;
  commonDir: string;
}

/** One of our commands, and its place in a settings file. */
export interface Entry {
  path: Path;
  /** An item of the list at `path`, or else text that joins the script there. */
  isItem: boolean;
  value: unknown;
}

/** A file that a host reads, and what wt-env puts in it. */
export interface Wiring {
  file: string;
  /** Under templates/hosts. */
  template: string;
  /** The template's placeholders. */
  values?: Record<string, string>;
  committed: boolean;
  /** Supports the hook and holds none; reports leave it out. */
  isAuxiliary?: boolean;
  /** Other repositories read it too. */
  isShared?: boolean;
  /** A git hook that cannot take lines of shell. */
  isForeign?: boolean;
  /** Adapts an entry to what the file already says. It throws when that makes no sense to the host. */
  fit?(entry: Entry, settings: unknown): Entry[];
  /** Turns the one value that stands in place of a list into the list's first item. */
  asItem?(value: unknown): unknown;
}
