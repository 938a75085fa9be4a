import type { BaseEffect, EffectKind } from '../../../journal/effect.ts';
import { runProjectCommand } from '../../processes/project-command.ts';
import { withRedirect } from '../../redirect/environment.ts';

export interface SetupEffect extends BaseEffect {
  kind: 'setup';
  commands: string[];
  /** A digest of the migrations, so that it runs again when they change. */
  migrations?: string | undefined;
}

export const setup: EffectKind<SetupEffect, null> = {
  livesIn: 'worktree',
  restsOnData: true,
  async apply({ commands }, { id, root, signal, environment, output }) {
    for (const command of commands) {
      await runProjectCommand(command, {
        cwd: root,
        env: withRedirect(environment('.'), { id, root }),
        owner: `${id}/setup`,
        signal,
        onLine: output,
        hint: 'Fix that setup command, then run: wt-env up',
      });
    }
    return null;
  },
  inspect: () => true,
  // Only the config's `teardown` commands know how to undo these.
  revert() {},
};
