import type { BaseEffect, EffectKind } from '../../../journal/effect.ts';
import { initialiseSubmodule, isInitialised } from '../../../system/git/submodules.ts';

export interface SubmoduleEffect extends BaseEffect {
  kind: 'submodule';
  name: string;
  path: string;
}

export const submodule: EffectKind<SubmoduleEffect, null> = {
  livesIn: 'worktree',
  async apply(effect, { root, source, commonDir = '' }, earlier) {
    // One that the user has checked out may be on a commit of theirs.
    if (earlier || !isInitialised(root, effect.path))
      await initialiseSubmodule(root, source, effect, commonDir);
    return null;
  },
  inspect: () => true,
  // It is part of the checkout and may hold work; and `submodule deinit` would unregister it for every worktree.
  revert() {},
};
