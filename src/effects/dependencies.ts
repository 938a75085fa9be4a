import { join } from 'node:path';
import type { CustomInstall, DependenciesEffect, Install } from '../shared/installs.ts';
import { cleanEnvironment } from '../system/exec.ts';
import { ancestorsOf, lstatIfPresent, removeEmptyDirectories } from '../system/files.ts';
import { withOwner } from '../system/owned-processes.ts';
import { isCurrent, type Ledger, readLedger, removeLedger, writeLedger } from '../system/packages/ledger.ts';
import { linkedOutput } from '../system/packages/linked-output.ts';
import { isMisplaced } from '../system/packages/misplaced.ts';
import { prepareTree, treeOutputs, userHasInstalled } from '../system/packages/prepare.ts';
import { removeOutputs, returnTree } from '../system/packages/retire.ts';
import type { EffectContext, EffectKind } from './effect.ts';

export type { DependenciesEffect };

type Ownership = Pick<Ledger, 'made' | 'parents'>;

function ownership(root: string, install: Install | CustomInstall, earlier: Ledger | undefined): Ownership {
  const withAbsent = (known: string[] = [], paths: string[]): string[] => [
    ...new Set([...known, ...paths.filter((path) => !lstatIfPresent(join(root, path)))]),
  ];
  return {
    made: withAbsent(earlier?.made, install.outputs),
    parents: withAbsent(earlier?.parents, install.outputs.flatMap(ancestorsOf)),
  };
}

async function prepare(
  install: Install,
  spares: number,
  { made }: Ownership,
  earlier: Ledger | undefined,
  context: EffectContext,
): Promise<Ledger['stage']> {
  const { root } = context;
  const tree = treeOutputs(install);
  const ours = tree.filter((path) => made.includes(path));
  const wasInstalled = earlier?.stage === 'done' && earlier.expected !== undefined;
  if (isMisplaced(root, install)) removeOutputs(context, [...tree, ...install.outputs.slice(0, 1)]);
  else if (earlier?.stage === 'placing') removeOutputs(context, ours);
  else if (install.manager === 'npm' && install.reusable) {
    if (wasInstalled && userHasInstalled(root, install)) return 'done';
    // `npm ci` would delete the outdated tree too; the other managers bring theirs up to date.
    if (wasInstalled) returnTree(context, install, made, spares);
    removeOutputs(context, ours);
  }
  if (!install.reusable || tree.some((path) => lstatIfPresent(join(root, path)))) return 'install';
  writeLedger(context.adminDir, install, { ...ownership(root, install, earlier), stage: 'placing' });
  return prepareTree(context, install, {
    signal: context.signal,
    env: withOwner(cleanEnvironment(), `${context.id}/install`),
    onProgress: (done, total) => context.advance(done, total),
    onFailure: (reason) => context.output(reason),
  });
}

export const dependencies: EffectKind<DependenciesEffect, null> = {
  livesIn: 'worktree',

  async apply({ install, spares }, context) {
    const { root, adminDir } = context;
    const earlier = readLedger(adminDir, install);
    if (isCurrent(root, install, earlier) || linkedOutput(root, install.outputs)) return null;
    const owned = ownership(root, install, earlier);
    const stage = 'command' in install ? 'install' : await prepare(install, spares, owned, earlier, context);
    const expected = stage === 'install' ? undefined : install.outputs[0];
    writeLedger(adminDir, install, { ...owned, stage, expected });
    return null;
  },

  inspect: ({ install }, _result, { root, adminDir }) =>
    isCurrent(root, install, readLedger(adminDir, install)),

  revert({ effect: { install, spares } }, context) {
    const { root, adminDir } = context;
    const ledger = readLedger(adminDir, install);
    if (!ledger) return;
    if ('manager' in install) returnTree(context, install, ledger.made, spares);
    if (context.removing) return;
    removeOutputs(context, ledger.made);
    for (const parent of ledger.parents.toReversed()) {
      if (!linkedOutput(root, [parent])) removeEmptyDirectories([join(root, parent)]);
    }
    removeLedger(adminDir, install);
  },
};
