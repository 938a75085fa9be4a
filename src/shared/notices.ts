import { git } from '../worktree/git-notices.ts';
import { teardown } from '../worktree/notices.ts';
import { compose } from './notices/compose.ts';
import { databases } from './notices/databases.ts';
import { dependencies } from './notices/dependencies.ts';
import { env } from './notices/env.ts';
import { files } from './notices/files.ts';
import { processes } from './notices/processes.ts';
import { setup } from './notices/setup.ts';
import type { NoticeFields } from './notices/wording.ts';

export const REASONS = {
  ...compose.shared,
  ...databases.shared,
  ...dependencies.shared,
  ...env.shared,
  ...files.shared,
  ...git.shared,
  ...processes.shared,
  ...setup.shared,
  ...teardown.shared,
};
export const WARNINGS = {
  ...compose.warnings,
  ...databases.warnings,
  ...dependencies.warnings,
  ...env.warnings,
  ...files.warnings,
  ...git.warnings,
  ...processes.warnings,
  ...setup.warnings,
  ...teardown.warnings,
};

/** Why something could not be, or was not to be, isolated. */
export type SharedKind = keyof typeof REASONS;
export type WarningKind = keyof typeof WARNINGS;

/** A fact for the user. Each kind has its sentence in `notices/`. */
export interface Notice extends NoticeFields {
  kind: SharedKind | WarningKind;
}

export type SharedNotice = Notice & { kind: SharedKind };
