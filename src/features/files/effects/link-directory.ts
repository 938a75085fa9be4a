import { readlinkSync, symlinkSync, unlinkSync } from 'node:fs';
import { join } from 'node:path';
import type { BaseEffect, EffectKind } from '../../../journal/effect.ts';
import { containedPath, ownPath } from '../../../system/containment.ts';
import { lstatIfPresent } from '../../../system/files.ts';

export interface LinkDirectoryEffect extends BaseEffect {
  kind: 'link-directory';
  path: string;
  target: string;
}

function pointsAt(link: string, target: string): boolean {
  return lstatIfPresent(link)?.isSymbolicLink() === true && readlinkSync(link) === target;
}

export const linkDirectory: EffectKind<LinkDirectoryEffect, null> = {
  livesIn: 'worktree',
  apply({ path, target }, { root }, earlier) {
    const link = containedPath(root, path);
    if (earlier && pointsAt(link, earlier.effect.target)) unlinkSync(link);
    symlinkSync(target, link);
    return null;
  },
  inspect: ({ path, target }, _result, { root }) => pointsAt(join(root, path), target),
  revert({ effect }, { root }) {
    const link = ownPath(root, effect.path);
    if (link && pointsAt(link, effect.target)) unlinkSync(link);
  },
};
