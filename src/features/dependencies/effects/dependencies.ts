import { join } from 'node:path';
import type { EffectContext, EffectKind } from '../../../journal/effect.ts';
import { cleanEnvironment } from '../../../system/exec.ts';
import { lstatIfPresent, removeEmptyDirectories } from '../../../system/files.ts';
import { withOwner } from '../../processes/owned-processes.ts';
import type { DependenciesEffect, Install } from '../installs.ts';
import { packageDirectories } from '../packages/layout.ts';
import {
  isCurrent,
  isDamaged,
  type Ledger,
  type LedgerEntry,
  readLedger,
  removeLedger,
  writeLedger,
} from '../packages/ledger.ts';
import { linkedOutput } from '../packages/linked-output.ts';
import { isMisplaced } from '../packages/misplaced.ts';
import { NOTHING_OWNED, withAbsent } from '../packages/ownership.ts';
import { prepareTree, treeOutputs, userHasInstalled } from '../packages/prepare.ts';
import { removeInBackground, rescueEdits, returnTree } from '../packages/retire.ts';
import { takeUnreported } from '../packages/set-aside.ts';

export type { DependenciesEffect };

const isWhole = (root: string, install: DependenciesEffect['install'], ledger: Ledger | undefined): boolean =>
  isCurrent(root, install, ledger) && !isDamaged(root, install, ledger);

/** Clears away a tree that cannot serve the new inputs. Managers other than npm bring theirs up to date, unless it is damaged. */
async function clearOutdated(
  install: Install,
  spares: number,
  earlier: Ledger | undefined,
  context: EffectContext,
): Promise<void> {
  const tree = treeOutputs(install);
  if (isMisplaced(context.root, install)) {
    const misplaced = [...tree, ...install.outputs.slice(0, 1)];
    (await rescueEdits(context, misplaced, earlier)).forEach(context.notify);
    removeInBackground(context, misplaced);
  } else if (
    earlier &&
    (earlier.stage === 'placing' ||
      isDamaged(context.root, install, earlier) ||
      (install.manager === 'npm' && install.reusable))
  ) {
    const made = tree.filter((path) => earlier.made.includes(path));
    (await returnTree(context, install, { ...earlier, made }, { spares, mayDefer: false })).forEach(
      context.notify,
    );
    removeInBackground(context, made);
  }
}

async function prepare(
  install: Install,
  spares: number,
  earlier: Ledger | undefined,
  context: EffectContext,
): Promise<LedgerEntry | undefined> {
  const { root } = context;
  const isSound = earlier?.stage === 'done' && !isDamaged(root, install, earlier);
  if (isSound && install.manager === 'npm' && userHasInstalled(root, install)) return earlier;
  await clearOutdated(install, spares, earlier, context);
  const tree = treeOutputs(install);
  if (!install.reusable || tree.some((path) => lstatIfPresent(join(root, path)))) return undefined;
  const owned = withAbsent(root, earlier ?? NOTHING_OWNED, tree);
  writeLedger(context, install, { ...owned, stage: 'placing' });
  const stage = await prepareTree(context, install, {
    signal: context.signal,
    env: withOwner(cleanEnvironment(), `${context.id}/install`),
    owner: `${context.id}/install`,
    onProgress: (done, total) => context.advance(done, total),
    onFailure: (reason) => context.output(reason),
  });
  return stage === 'install' ? undefined : { ...owned, stage, expected: tree[0] };
}

export const dependencies: EffectKind<DependenciesEffect, null> = {
  livesIn: 'worktree',

  async apply({ install, spares }, context) {
    const { root, adminDir } = context;
    const earlier = readLedger(adminDir, install);
    if (isWhole(root, install, earlier) || linkedOutput(root, install.outputs)) return null;
    const prepared = 'manager' in install ? await prepare(install, spares, earlier, context) : undefined;
    const { made, parents, installedAt } = earlier ?? { ...NOTHING_OWNED, installedAt: 0 };
    writeLedger(context, install, prepared ?? { made, parents, installedAt, stage: 'install' });
    takeUnreported(context.repositoryId).forEach(context.notify);
    return null;
  },

  inspect: ({ install }, _result, { root, adminDir }) =>
    isWhole(root, install, readLedger(adminDir, install)),

  async revert({ effect: { install, spares } }, context) {
    const { root, adminDir } = context;
    const ledger = readLedger(adminDir, install);
    if (!ledger) return;
    takeUnreported(context.repositoryId).forEach(context.notify);
    (await returnTree(context, install, ledger, { spares, mayDefer: context.removing })).forEach(
      context.notify,
    );
    // `rm` searches the dependency directories that it finds for edits, and ours have been searched.
    if (context.removing) return removeInBackground(context, packageDirectories(root, ledger.made));
    removeInBackground(context, ledger.made);
    for (const parent of ledger.parents.toReversed()) {
      if (!linkedOutput(root, [parent])) removeEmptyDirectories([join(root, parent)]);
    }
    removeLedger(adminDir, install);
  },
};
