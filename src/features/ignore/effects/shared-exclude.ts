import { mkdirSync, rmSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import type { BaseEffect, EffectKind } from '../../../journal/effect.ts';
import { AGAIN } from '../../../shared/errors.ts';
import { lstatIfPresent, readBytes, realPath } from '../../../system/files.ts';
import { withRepositoryLock } from '../../../system/git/config.ts';
import { literalPattern } from '../../../system/git/run.ts';
import { listAdminDirs, readWorktreeId } from '../../../system/identity.ts';
import { landFile, landingPath } from '../../../system/landing.ts';
import { readStored } from '../../../system/state.ts';

/**
 * Lines in `info/exclude`, which every worktree reads: only for files that nobody commits anywhere.
 * Each worktree has a block of its own, so that one's teardown leaves what the others need.
 */
export interface SharedExcludeEffect extends BaseEffect {
  kind: 'shared-exclude';
  paths: string[];
}

interface Block {
  id: string;
  paths: string[];
}

/** The temporary files that a crash can leave of an atomic write or a SQLite clone. `git add -A` must not pick those up. */
const HALF_WRITTEN = ['.wt-env-*.tmp', '.wt_env_tmp_*'];

const BLOCK = /# wt-env (\w+) begins\r?\n[\s\S]*?# wt-env \1 ends\r?\n?/g;

const excludeFile = (commonDir: string): string => realPath(join(commonDir, 'info/exclude'));
const readExcludes = (commonDir: string): string =>
  readBytes(excludeFile(commonDir))?.toString('latin1') ?? '';

/** Names the block that `down` left for edited files, which outlives the journal. */
const keptFile = (adminDir: string): string => join(adminDir, 'kept-exclude.json');
const readKept = (adminDir: string): Block | undefined =>
  readStored(keptFile(adminDir), `Delete it, ${AGAIN}`);

function textOf({ id, paths }: Block): string {
  const lines = [
    `# wt-env ${id} begins`,
    ...paths.map(literalPattern),
    ...HALF_WRITTEN,
    `# wt-env ${id} ends`,
    '',
  ];
  return paths.length > 0 ? Buffer.from(lines.join('\n')).toString('latin1') : '';
}

/** `chooseStale` is called under the lock. */
async function replaceBlocks(
  commonDir: string | undefined,
  chooseStale: () => (id: string) => boolean,
  block = '',
): Promise<void> {
  if (commonDir === undefined || !lstatIfPresent(commonDir)) return;
  await withRepositoryLock(commonDir, () => {
    const file = excludeFile(commonDir);
    const before = readExcludes(commonDir);
    const isStale = chooseStale();
    const others = before.replace(BLOCK, (text, id: string) => (isStale(id) ? '' : text));
    // At the top, the block needs no line break from the user's text, and yields to their negations.
    const after = others.replace(/^(\xEF\xBB\xBF)?/, (byteOrderMark) => byteOrderMark + block);
    if (after === before) return rmSync(landingPath(file), { force: true });
    mkdirSync(dirname(file), { recursive: true });
    landFile(file, Buffer.from(after, 'latin1'), statSync(file, { throwIfNoEntry: false })?.mode ?? 0o644);
  });
}

/** Removes the blocks that no journal leads to any more, of worktrees that are gone. */
export function sweepSharedExcludes(commonDir: string): Promise<void> {
  return replaceBlocks(commonDir, () => {
    const adminDirs = [join(commonDir, 'wt-env'), ...listAdminDirs(commonDir)];
    const living = new Set(
      adminDirs.flatMap((adminDir) => [readWorktreeId(adminDir), readKept(adminDir)?.id]),
    );
    return (id) => !living.has(id);
  });
}

export const sharedExclude: EffectKind<SharedExcludeEffect, null> = {
  livesIn: 'machine',
  revertPhase: () => 'after-files',
  async apply({ paths }, { id, commonDir }) {
    await replaceBlocks(commonDir, () => (owner) => owner === id, textOf({ id, paths }));
    return null;
  },
  inspect: ({ paths }, _result, { id, commonDir = '' }) =>
    readExcludes(commonDir).includes(textOf({ id, paths })),
  async revert({ effect }, { id, root, adminDir, commonDir, present, removing }) {
    const earlier = present ? readKept(adminDir) : undefined;
    // A generated file that stays for its hand edits still holds passwords.
    const paths = [...new Set([...(earlier?.paths ?? []), ...effect.paths])].filter(
      (path) => present && !removing && lstatIfPresent(join(root, path)),
    );
    await replaceBlocks(
      commonDir,
      () => (owner) => owner === id || owner === earlier?.id,
      textOf({ id, paths }),
    );
    if (paths.length > 0) landFile(keptFile(adminDir), JSON.stringify({ id, paths }), 0o600);
    else if (earlier) rmSync(keptFile(adminDir));
  },
};
