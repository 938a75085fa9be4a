import { rmSync } from 'node:fs';
import { join } from 'node:path';
import type { BaseEffect, EffectKind } from '../../../journal/effect.ts';
import { linkedAncestor } from '../../../system/containment.ts';
import { lstatIfPresent, readBytes } from '../../../system/files.ts';
import { keepRecoverable } from '../../../system/recoverable.ts';

/** That a Laravel app has no cached config with the main checkout's values. With one, it reads no env file at all. */
export interface LaravelCacheEffect extends BaseEffect {
  kind: 'laravel-cache';
  directory: string;
}

export const cachedConfigIn = (directory: string): string => join(directory, 'bootstrap/cache/config.php');

/** Whether the worktree's cached config was made in the main checkout. */
export function hasMainsCache({ directory }: LaravelCacheEffect, root: string, source: string): boolean {
  const path = cachedConfigIn(directory);
  const cached = linkedAncestor(root, path) ? undefined : readBytes(join(root, path));
  if (!cached) return false;
  return (
    cached.includes(join(source, directory, 'storage')) || !!readBytes(join(source, path))?.equals(cached)
  );
}

function isOlderThanValues({ directory }: LaravelCacheEffect, root: string): boolean {
  const [cached, values] = [cachedConfigIn(directory), join(directory, '.env')].map((path) =>
    lstatIfPresent(join(root, path)),
  );
  return cached !== undefined && values !== undefined && cached.mtimeMs < values.mtimeMs;
}

const isStale = (effect: LaravelCacheEffect, root: string, source: string): boolean =>
  hasMainsCache(effect, root, source) || isOlderThanValues(effect, root);

export const laravelCache: EffectKind<LaravelCacheEffect, null> = {
  livesIn: 'worktree',
  apply(effect, { root, source, notify }, earlier) {
    const path = cachedConfigIn(effect.directory);
    const isThere = !linkedAncestor(root, path) && lstatIfPresent(join(root, path));
    // One that was there before the first `up` cannot have the worktree's values.
    if (!isThere || (earlier?.done && !isStale(effect, root, source))) return null;
    const detail = keepRecoverable(root, [path], 'laravel-cache', () =>
      rmSync(join(root, path), { force: true }),
    );
    notify({ kind: 'cached-config-removed', subject: path, detail });
    return null;
  },
  inspect: (effect, _result, { root, source }) => !isStale(effect, root, source),
  // Laravel works without its cache.
  revert() {},
};
