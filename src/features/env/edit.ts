/** One change to one assignment. Both sides are as written, with their quotes. */
export interface EnvEdit {
  name: string;
  /** `null` for a line that we add. */
  from: string | null;
  to: string;
}

/** Where a file that is ours to edit came from. */
export type EnvFileOrigin =
  { kind: 'copied' } | { kind: 'generated' } | { kind: 'found' } | { kind: 'link'; target: string };

/** What we have done to one env file: enough to work out its original text, and to restore it. */
export interface EnvRewrite {
  origin: EnvFileOrigin;
  /** The digest of the text before any edit, ours or the user's. Absent for a generated file. */
  baseline?: string;
  edits: EnvEdit[];
  /** Edits of an earlier `up` that the file may still show. */
  outdated: EnvEdit[];
}

export const knownEdits = ({ edits, outdated }: EnvRewrite): EnvEdit[] => [...edits, ...outdated];

export const VALUES_FILE = '.env.worktree';
