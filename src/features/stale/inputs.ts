import { statSync } from 'node:fs';
import { digest } from '../../shared/digest.ts';
import { orNothing } from '../../shared/or-nothing.ts';
import { readBytes, readJson } from '../../system/files.ts';
import { DEPENDENCY_FIELDS } from '../dependencies/packages/manifest.ts';
import { withoutComments } from '../env/text.ts';
import { stampOf } from '../files/effects/copy-file.ts';
import type { Original } from '../files/look/updates.ts';
import type { MigrationFolder } from '../setup/migrations/folders.ts';
import type { KnownMigrations } from '../setup/migrations/unapplied.ts';

/** A file of the worktree that `up` acted on. While its stamp is the same, it is not read. */
export interface Input {
  kind: keyof typeof DIGESTS;
  path: string;
  stamp: string;
  digest: string;
  /** For a lockfile or manifest: what its package manager writes when it installs. */
  record?: string | undefined;
}

/** A folder of the main checkout in which a file to copy may appear. `names` are those that the worktree lacked. */
export interface Folder {
  path: string;
  stamp: string;
  names: string[];
}

/** What the last finished `up` rested on. Part of the journal's format. */
export interface Inputs {
  files: Input[];
  /** The `installStamps` of each input's `record`. */
  records: Record<string, string[]>;
  /** The stamps of each env file that we edit, and of the main checkout's that it follows. */
  envFiles: { path: string; own: string; main?: string }[];
  originals: Record<string, Original>;
  folders: Folder[];
  /** Those of `.worktreeinclude` and `include`. */
  patterns: string[] | undefined;
  migrations: MigrationFolder[];
  /** Set where migrating is left to the user. */
  known: KnownMigrations | undefined;
}

/** Shows any write or replacement. It follows links, and is empty for what is absent. */
export function stampAt(path: string): string {
  const stats = orNothing(() => statSync(path, { throwIfNoEntry: false }));
  return stats ? stampOf(stats) : '';
}

const ofSettings = (path: string): string => withoutComments(readBytes(path)?.toString('latin1') ?? '');

const INSTALL_FIELDS = [...DEPENDENCY_FIELDS, 'overrides', 'resolutions', 'workspaces', 'pnpm'];

/** A new script or version in package.json leaves no package missing. */
function ofDependencies(path: string): string | Buffer {
  if (!path.endsWith('/package.json')) return readBytes(path) ?? '';
  const manifest = readJson<Record<string, unknown>>(path);
  return JSON.stringify(INSTALL_FIELDS.map((field) => manifest?.[field] ?? {}));
}

/** The part of each kind of file that matters to `up`. */
const DIGESTS = { dependencies: ofDependencies, config: ofSettings, env: ofSettings, compose: ofSettings };

export const digestOf = (kind: Input['kind'], path: string): string =>
  digest(orNothing(() => DIGESTS[kind](path)) ?? '');
