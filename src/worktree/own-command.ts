import { isInsideStarted } from '../features/started/record.ts';
import { OWNER_VARIABLE, ownerMark } from '../system/processes/owned.ts';

/**
 * Whether this process was started by the worktree's install, `setup` or `teardown`. The wt-env that runs those
 * holds the worktree's lock and waits for them, so waiting for the lock would never end.
 */
export const isInsideOwnCommand = (id: string | undefined): boolean =>
  id !== undefined &&
  (process.env[OWNER_VARIABLE] ?? '').startsWith(ownerMark(`${id}/`)) &&
  !isInsideStarted(id);
