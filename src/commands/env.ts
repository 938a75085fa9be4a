import { environmentWith, worktreeValues } from '../features/env/environment.ts';
import { redirectVariables } from '../features/redirect/environment.ts';
import type { EnvReport, RunMode } from '../shared/reports.ts';
import { openCheckout } from '../worktree/checkout.ts';
import type { RestoreOptions } from '../worktree/options.ts';
import { openProvisioned } from '../worktree/provisioned.ts';
import { restoreValues } from '../worktree/restore-values.ts';

export interface EnvOptions extends RestoreOptions {
  cwd?: string | undefined;
  /** Gives this mode's values, also those that differ between development and tests. */
  mode?: RunMode | undefined;
  /** `false` leaves out the redirect's `NODE_OPTIONS` and `PATH`, which belong in no env file or container. */
  redirect?: boolean | undefined;
}

/** The worktree's values for a directory, passwords included. In the main checkout there are none. */
export async function env({ cwd, mode, redirect = true, ...options }: EnvOptions = {}): Promise<EnvReport> {
  const checkout = await openCheckout(cwd);
  const found = await openProvisioned(checkout);
  if (found === undefined) return { version: 1, values: {}, unset: [] };
  const journal = await restoreValues(checkout, found, options);
  const { set, unset } = worktreeValues(journal, checkout.root, checkout.directory, {
    mode,
    likelyMode: 'development',
  });
  const redirected = redirect ? redirectVariables(journal, environmentWith({ set, unset })) : [];
  return { version: 1, values: Object.fromEntries([...set, ...redirected]), unset };
}
