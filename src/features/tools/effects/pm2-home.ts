import { mkdirSync, rmSync } from 'node:fs';
import { basename, dirname } from 'node:path';
import type { BaseEffect, EffectKind } from '../../../journal/effect.ts';
import { AGAIN, WtEnvError } from '../../../shared/errors.ts';
import { lstatIfPresent, removeEmptyDirectories } from '../../../system/files.ts';
import { stopPm2 } from '../../../system/processes/pm2.ts';
import { statePath } from '../../../system/state.ts';

/** The folder in which the worktree's own pm2 daemon keeps its sockets, list and logs. */
export interface Pm2HomeEffect extends BaseEffect {
  kind: 'pm2-home';
  home: string;
}

/** It has the worktree's random id, which shows that a folder of this name is ours. */
export const homeName = (id: string): string => `wt-env-pm2-${id}`;

function isOurs(home: string, id: string): boolean {
  const stats = lstatIfPresent(home);
  return basename(home) === homeName(id) && stats?.isDirectory() === true && stats.uid === process.getuid?.();
}

export const pm2Home: EffectKind<Pm2HomeEffect, null> = {
  livesIn: 'machine',
  apply({ home }, { id }) {
    mkdirSync(home, { recursive: true, mode: 0o700 });
    if (isOurs(home, id)) return null;
    throw new WtEnvError(`${home} is not a directory of yours.`, { hint: `Remove it, ${AGAIN}` });
  },
  inspect: ({ home }, _result, { id }) => isOurs(home, id),
  async revert({ effect: { home } }, { id, root, notify }) {
    if (isOurs(home, id)) {
      const kept = await stopPm2(home, root);
      if (kept) return notify({ kind: 'pm2-kept', subject: home, detail: kept });
      rmSync(home, { recursive: true, force: true, maxRetries: 3 });
    }
    if (dirname(home) === statePath('pm2')) removeEmptyDirectories([dirname(home)]);
  },
};
