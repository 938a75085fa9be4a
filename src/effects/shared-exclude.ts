import { mkdirSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { lstatIfPresent, readBytes, writeAtomic } from '../system/files.ts';
import { withRepositoryLock } from '../system/git/config.ts';
import { literalPattern } from '../system/git/run.ts';
import type { BaseEffect, EffectContext, EffectKind } from './effect.ts';

/**
 * Lines in `info/exclude`, which every worktree reads: only for files that nobody commits anywhere.
 * Each worktree has a block of its own, so that one's teardown leaves what the others need.
 */
export interface SharedExcludeEffect extends BaseEffect {
  kind: 'shared-exclude';
  paths: string[];
}

const excludeFile = (commonDir: string): string => join(commonDir, 'info/exclude');
const readExcludes = (commonDir: string): string =>
  readBytes(excludeFile(commonDir))?.toString('latin1') ?? '';

function blockFor({ paths }: SharedExcludeEffect, id: string): string {
  const block = [`# wt-env ${id} begins`, ...paths.map(literalPattern), `# wt-env ${id} ends`, ''].join('\n');
  return Buffer.from(block).toString('latin1');
}

async function setBlock(block: string, { id, commonDir }: EffectContext): Promise<void> {
  if (commonDir === undefined || !lstatIfPresent(commonDir)) return;
  await withRepositoryLock(commonDir, () => {
    const before = readExcludes(commonDir);
    const others = before.replace(
      new RegExp(`# wt-env ${id} begins\\r?\\n[^]*?# wt-env ${id} ends\\r?\\n?`),
      '',
    );
    // At the top, the block needs no line break from the user's text, and yields to their negations.
    const after = others.replace(/^(\xEF\xBB\xBF)?/, (byteOrderMark) => byteOrderMark + block);
    if (after === before) return;
    mkdirSync(dirname(excludeFile(commonDir)), { recursive: true });
    writeAtomic(excludeFile(commonDir), Buffer.from(after, 'latin1'));
  });
}

export const sharedExclude: EffectKind<SharedExcludeEffect, null> = {
  livesIn: 'machine',
  async apply(effect, context) {
    await setBlock(blockFor(effect, context.id), context);
    return null;
  },
  inspect: (effect, _result, { id, commonDir = '' }) =>
    readExcludes(commonDir).includes(blockFor(effect, id)),
  async revert({ effect }, context) {
    // A generated file that stays for its hand edits still holds passwords.
    const stays = (path: string): boolean =>
      context.present && !context.removing && lstatIfPresent(join(context.root, path)) !== undefined;
    if (!effect.paths.some(stays)) await setBlock('', context);
  },
};
