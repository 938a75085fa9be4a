import { rmSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import type { BaseEffect, EffectContext, EffectKind } from '../../../journal/effect.ts';
import { lstatIfPresent, readBytes, readText } from '../../../system/files.ts';
import {
  personalExcludesFile,
  setConfig,
  unsetConfig,
  withRepositoryLock,
} from '../../../system/git/config.ts';
import { literalPattern } from '../../../system/git/run.ts';
import { writeAtomic } from '../../../system/landing.ts';

/**
 * Hides files from this worktree's git alone: names that the user might commit in another checkout.
 * A conditional include gives the worktree a `core.excludesFile` of its own, which starts as a copy of
 * the user's. Unlike `config.worktree`, it is not inherited by worktrees that are added from this one.
 */
export interface PrivateExcludeEffect extends BaseEffect {
  kind: 'private-exclude';
  paths: string[];
}

function placesOf({ adminDir, commonDir = '' }: EffectContext) {
  return {
    commonDir,
    patterns: join(adminDir, 'exclude'),
    included: join(adminDir, 'gitconfig'),
    sharedConfig: join(commonDir, 'config'),
    section: `includeIf.gitdir:./${relative(commonDir, dirname(adminDir))}`,
  };
}

const INCLUDE = /^\[includeIf "gitdir:\.\/(worktrees\/[^"\\]+)"\]\n\tpath = "?\1\/wt-env\/gitconfig/gm;

/** Removes the includes that no journal leads to any more, of worktrees that are gone. */
export function sweepPrivateExcludes(commonDir: string): Promise<void> {
  const config = join(commonDir, 'config');
  return withRepositoryLock(commonDir, async () => {
    for (const [, gitDir = ''] of readText(config)?.matchAll(INCLUDE) ?? []) {
      if (!lstatIfPresent(join(commonDir, gitDir, 'wt-env/gitconfig')))
        await unsetConfig(config, `includeIf.gitdir:./${gitDir}.path`);
    }
  });
}

export const privateExclude: EffectKind<PrivateExcludeEffect, string> = {
  livesIn: 'machine',
  revertPhase: () => 'after-files',
  async apply({ paths }, context) {
    const { commonDir, patterns, included, sharedConfig, section } = placesOf(context);
    const personal = readText(await personalExcludesFile(context.source)) ?? '';
    writeAtomic(patterns, [personal, ...paths.map(literalPattern), ''].join('\n'));
    await setConfig(included, 'core.excludesFile', patterns);
    await withRepositoryLock(commonDir, () =>
      setConfig(sharedConfig, `${section}.path`, relative(commonDir, included)),
    );
    return patterns;
  },
  inspect(_effect, written, context) {
    const { commonDir, patterns, included, sharedConfig } = placesOf(context);
    // Git escapes quotes and backslashes in its config as JSON does.
    const include = JSON.stringify(relative(commonDir, included)).slice(1, -1);
    const isIncluded = readBytes(sharedConfig)?.includes(include) === true;
    return isIncluded && written === patterns && [patterns, included].every(lstatIfPresent);
  },
  async revert({ effect }, context) {
    const { commonDir, patterns, included, sharedConfig, section } = placesOf(context);
    if (context.present) {
      if (!context.removing && effect.paths.some((path) => lstatIfPresent(join(context.root, path)))) return;
      for (const file of [patterns, included]) rmSync(file, { force: true });
    }
    // Git reuses the admin directory's name, so the include may by now serve another worktree.
    await withRepositoryLock(commonDir, async () => {
      if (!lstatIfPresent(included)) await unsetConfig(sharedConfig, `${section}.path`);
    });
  },
};
