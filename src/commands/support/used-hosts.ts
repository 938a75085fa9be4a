import type { HookStatus } from '../../shared/hosts.ts';
import type { Checkout } from '../../worktree/checkout.ts';
import { hookStatus } from '../hook.ts';

/** Only git's repositories have hosts. */
export async function usedHosts({ root, commonDir }: Checkout): Promise<HookStatus[]> {
  return commonDir === undefined ? [] : (await hookStatus({ cwd: root })).filter(({ used }) => used);
}
