import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { WtEnvError } from '../shared/errors.ts';
import type { InstallEffect } from '../shared/installs.ts';
import type { Environment } from '../system/exec.ts';
import { finishTree, replenish } from '../system/packages/finish.ts';
import { isCurrent, readLedger, writeLedger } from '../system/packages/ledger.ts';
import { linkedOutput } from '../system/packages/linked-output.ts';
import { withAbsent, withoutAbsent } from '../system/packages/ownership.ts';
import { runProjectCommand } from '../system/project-command.ts';
import type { EffectKind } from './effect.ts';

export type { InstallEffect };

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
    const run = (command: string | string[], env: Environment = {}): Promise<void> =>
      runProjectCommand(command, {
        cwd: join(root, install.directory),
        env: { ...context.environment(install.directory), ...env },
        owner: `${context.id}/install`,
        signal: context.signal,
        onLine: (line) => context.output(line),
        hint: 'Fix what it reports, then run: wt-env up',
      });
    if (ledger.stage !== 'done') {
      const owned = withAbsent(root, ledger, install.outputs);
      // What a failed or killed run leaves is unknown, so the next one is a full install.
      writeLedger(context, install, { ...owned, stage: 'install' });
      await ('command' in install ? run(install.command) : finishTree(context, install, ledger, run));
      const expected = install.outputs.find((path) => existsSync(join(root, path)));
      writeLedger(context, install, { ...withoutAbsent(root, owned), stage: 'done', expected });
    }
    if ('manager' in install) replenish(context, install, spares);
    return null;
  },

  inspect({ install }, _result, { root, adminDir }) {
    const ledger = readLedger(adminDir, install);
    return ledger?.stage === 'done' && isCurrent(root, install, ledger);
  },

  // The `dependencies` effect owns every output.
  revert() {},
};
