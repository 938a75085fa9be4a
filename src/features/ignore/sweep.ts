import { sweepPrivateExcludes } from './effects/private-exclude.ts';
import { sweepSharedExcludes } from './effects/shared-exclude.ts';

/** `down` leaves the excludes of files that it keeps. They go once their worktree has. */
export async function sweepExcludes(commonDir: string): Promise<void> {
  await sweepSharedExcludes(commonDir);
  await sweepPrivateExcludes(commonDir);
}
