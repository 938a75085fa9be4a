import { existsSync } from 'node:fs';
import { join } from 'node:path';
import type { EffectContext, EffectKind } from '../../../journal/effect.ts';
import { WtEnvError } from '../../../shared/errors.ts';
import type { Environment } from '../../../system/exec.ts';
import { runProjectCommand } from '../../processes/project-command.ts';
import type { AnyInstall, InstallEffect } from '../installs.ts';
import { finishTree, requestSpares } from '../packages/finish.ts';
import { linkedOutput, packageDirectories } from '../packages/layout.ts';
import {
  isCurrent,
  type Ledger,
  readLedger,
  withAbsent,
  withoutAbsent,
  writeLedger,
} from '../packages/ledger.ts';
import { withProgram } from '../packages/program.ts';
import { removeInBackground, rescueEdits } from '../packages/retire.ts';

/**
 * A manager overwrites edited packages as it sees fit, so they are set aside first. If wt-env made the tree,
 * it is then installed afresh. If the user did, the edits are copied and the tree stays. Gives what is left to run.
 */
async function protectEdits(
  install: AnyInstall,
  ledger: Ledger,
  context: EffectContext,
): Promise<Ledger['stage']> {
  const isJustPlaced = ledger.stage !== 'install' && ledger.pid === process.pid;
  if (isJustPlaced) return ledger.stage;
  const others = 'manager' in install ? install.outputs.filter((path) => !ledger.made.includes(path)) : [];
  await rescueEdits(context, others, ledger, true);
  if (!(await rescueEdits(context, ledger.made, ledger))) return ledger.stage;
  removeInBackground(context, packageDirectories(context.root, ledger.made));
  return 'install';
}

export const install: EffectKind<InstallEffect, null> = {
  livesIn: 'worktree',

  async apply({ install, spares }, context) {
    const { root, adminDir } = context;
    // A link may have appeared since the plan was made.
    const link = linkedOutput(root, install.outputs);
    if (link) {
      context.notify({ kind: 'install-through-link', subject: link });
      return null;
    }
    const ledger = readLedger(adminDir, install);
    if (!ledger) throw new WtEnvError('The record of this install is missing.', { hint: 'Run: wt-env up' });
    const run = (command: string | string[], variables: Environment = {}): Promise<void> => {
      const env = { ...context.environment(install.directory), ...variables };
      return runProjectCommand(command, {
        cwd: join(root, install.directory),
        env: 'manager' in install ? withProgram(env, install.manager) : env,
        owner: `${context.id}/install`,
        signal: context.signal,
        onLine: (line) => context.output(line),
        hint: 'Fix what it reports, then run: wt-env up',
      });
    };
    if (ledger.stage !== 'done') {
      const stage = await protectEdits(install, ledger, context);
      const owned = withAbsent(root, ledger, install.outputs);
      // What a failed or killed run leaves is unknown, so the next one is a full install.
      writeLedger(context, install, { ...owned, stage: 'install' });
      try {
        await ('command' in install
          ? run(install.command)
          : finishTree(context, install, { ...ledger, stage }, run));
      } catch (error) {
        writeLedger(context, install, { ...owned, stage: 'install', installedAt: Date.now() });
        throw error;
      }
      const expected = install.outputs.find((path) => existsSync(join(root, path)));
      writeLedger(context, install, { ...withoutAbsent(root, owned), stage: 'done', expected });
    }
    if ('manager' in install) requestSpares(context, install, spares);
    return null;
  },

  inspect({ install }, _result, { root, adminDir }) {
    const ledger = readLedger(adminDir, install);
    return ledger?.stage === 'done' && isCurrent(root, install, ledger);
  },

  // The `dependencies` effect removes everything that the install made.
  revert() {},
};
