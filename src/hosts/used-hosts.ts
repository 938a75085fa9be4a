import { hookStatus } from '../commands/hook.ts';
import type { Checkout } from '../worktree/checkout.ts';
import type { HookStatus } from './names.ts';

/** Only git's repositories have hosts. */
export async function usedHosts({ root, commonDir }: Checkout): Promise<HookStatus[]> {
  return commonDir === undefined ? [] : (await hookStatus({ cwd: root })).filter(({ used }) => used);
}
