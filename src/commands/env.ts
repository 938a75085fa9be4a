import type { EnvReport, RunMode } from '../shared/reports.ts';
import { openCheckout } from './support/checkout.ts';
import { worktreeValues } from './support/environment.ts';
import { openProvisioned } from './support/provisioned.ts';

export interface EnvOptions {
  cwd?: string | undefined;
  /** Gives this mode's values, also those that differ between development and tests. */
  mode?: RunMode | undefined;
}

/** The worktree's values for a directory, passwords and all. In the main checkout there are none. */
export async function env({ cwd, mode }: EnvOptions = {}): Promise<EnvReport> {
  const checkout = await openCheckout(cwd);
  const journal = await openProvisioned(checkout);
  if (journal === undefined) return { version: 1, values: {}, unset: [] };
  const { set, unset } = worktreeValues(journal, checkout.root, checkout.directory, {
    mode,
    likelyMode: 'development',
  });
  return { version: 1, values: Object.fromEntries(set), unset };
}
