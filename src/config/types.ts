import type { DatabaseMode, EngineName } from '../features/databases/address.ts';
import type { EnvEdit, EnvFileOrigin } from '../features/env/edit.ts';
import type { ReportedNotice } from '../shared/notices.ts';

export type PortConfig = 'shared' | { original?: number; pool?: { first: number; last: number } };

export interface ComposeConfig {
  /** Whether the config has a `compose` key at all. */
  stated: boolean;
  files: string[] | undefined;
  shared: string[];
  start: boolean;
}

export interface Config {
  file: string | undefined;
  /** Absent when neither `.worktreeinclude` nor `include` exists. */
  include: string[] | undefined;
  sparse: string[];
  symlink: string[];
  ports: Map<string, PortConfig>;
  /** For ports with no pool of their own; set by a host that reserves a range. */
  pool?: { first: number; last: number } | undefined;
  databases: Map<string, DatabaseMode>;
  env: Map<string, string>;
  compose: ComposeConfig | false;
  install: 'auto' | false | string;
  spares: number;
  setup: string[];
  teardown: string[];
}

/** `base` files load in every mode. `other` ones, such as `db.env`, load only when asked for. */
export type EnvMode = 'base' | 'development' | 'test' | 'production' | 'other';

/** An order of loading `.env.local` and each mode's files, named after one tool that uses it. Journals store it. */
export type Loader = 'next' | 'vite' | 'dotenv-flow';

export interface EnvVariable {
  name: string;
  /** As written before any edit of ours, with its quotes. */
  raw: string;
}

export interface EnvFile {
  path: string;
  directory: string;
  mode: EnvMode;
  /**
   * `ignored`: wt-env may edit it. `tracked`: never edited. `alias`: a tracked link to another env file.
   * `default`: values used when no env file sets the variable. `forced`: a test config file, which beats env files.
   * `container`: a Compose service's environment.
   */
  role: 'ignored' | 'tracked' | 'alias' | 'default' | 'forced' | 'container';
  /** Set for values that are in no file. `path` is then only a label for reports. */
  givenBy?: 'shell' | 'wt-env';
  variables: EnvVariable[];
  /** A database port that a config file hard-codes, where it might have read the variable `insteadOf`. */
  fixedPort?: { insteadOf: string; port: number } | undefined;
  /** A root-relative SQLite file that a config file names. Reports and `databases:` know it by `label`. */
  sqliteFile?: { label: string; path: string };
  /** The loader of the app in its directory. */
  loader?: Loader | undefined;
  /** Set for values that beat every real env file; see `features/env/plan/overlays.ts`. */
  isOverlay?: boolean | undefined;
  /** Values, as written, that the user has put in place of ours. */
  handEdits: Map<string, string>;
  /** Whether one of the project's shell scripts reads it with `source`, which overwrites exported values. */
  isSourced?: boolean;
  origin?: EnvFileOrigin;
  /** True while it is still to be copied from the main checkout. */
  isAbsent?: boolean;
  /** A digest of the file before wt-env first edited it. */
  baseline?: string;
  /** The recorded edits that are still in the file, or that the user has replaced by hand. */
  liveEdits: EnvEdit[];
}

/** A server that a directory of the project starts. */
export interface App {
  directory: string;
  framework: string;
  /** The file that starts it. */
  file: string;
  port: number;
  portVariable: string;
  /** Where it looks for that variable: in env files too, only in the real environment, or nowhere. */
  readsPort: 'file' | 'environment' | 'nowhere';
  /** The usual command. */
  start: string[];
  /** What to add to that command to set the port, with `{port}` for the number. */
  portArguments?: string[];
  /** A shell command that starts it on `$PORT`, when the usual command cannot. */
  directStart?: string;
  /** The edit to a tracked file that would make the usual command read the port. */
  edit?: ReportedNotice['edit'];
  /** Set when it loads `.env.local` and `.env.<mode>.local`. */
  loader?: Loader | undefined;
  /** Whether tools among its dependencies load `.env` alone, without those files. */
  hasOtherLoaders?: boolean;
  /** The only database engine among its dependencies. */
  engine?: EngineName;
}

/** A stack that another tool runs, such as Supabase's. */
export interface ForeignStack {
  file: string;
  ports: number[];
  /** The commands that reset or stop it for every checkout. */
  commands: string;
}

export interface FileToCopy {
  path: string;
  linkTarget?: string;
}
