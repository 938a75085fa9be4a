import { compose } from '../features/compose/notices.ts';
import { databases } from '../features/databases/notices.ts';
import { dependencies } from '../features/dependencies/notices.ts';
import { env } from '../features/env/notices.ts';
import { files } from '../features/files/notices.ts';
import { processes } from '../features/processes/notices.ts';
import { setup } from '../features/setup/notices.ts';
import { git } from '../worktree/git-notices.ts';
import { teardown } from '../worktree/notices.ts';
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
