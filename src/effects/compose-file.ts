import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { OVERRIDE_HEADER, overridePathIn } from '../shared/compose-model.ts';
import { WtEnvError } from '../shared/errors.ts';
import { containedPath, ownPath } from '../system/containment.ts';
import { lstatIfPresent, readText } from '../system/files.ts';
import { landFile, landingPath } from '../system/landing.ts';
import type { BaseEffect, EffectKind } from './effect.ts';

/** The generated override. It is remade from the project's files, so edits belong there. */
export interface ComposeFileEffect extends BaseEffect {
  kind: 'compose-file';
  /** Root-relative; absent for the copy in the admin directory, which every worktree has. */
  path: string | undefined;
  content: string;
}

const isOurs = (file: string): boolean => readText(file)?.startsWith(OVERRIDE_HEADER) === true;

export const composeFile: EffectKind<ComposeFileEffect, null> = {
  livesIn: 'worktree',
  apply({ path, content }, { root, adminDir }) {
    const file = path === undefined ? overridePathIn(adminDir) : containedPath(root, path);
    if (lstatIfPresent(file) && !isOurs(file)) {
      throw new WtEnvError(`${path} is in the way of the generated override.`, {
        hint: 'Remove it, then run: wt-env up',
      });
    }
    landFile(file, content, 0o600);
    return null;
  },
  inspect: ({ path, content }, _result, { root, adminDir }) =>
    readText(path === undefined ? overridePathIn(adminDir) : join(root, path)) === content,
  revert({ effect: { path, content }, done }, { root, adminDir, notify }) {
    const file = path === undefined ? overridePathIn(adminDir) : ownPath(root, path);
    if (file === undefined) return;
    rmSync(landingPath(file), { force: true });
    if (!isOurs(file)) return;
    if (path !== undefined && done && readText(file) !== content)
      notify({ kind: 'kept-file', subject: path });
    else rmSync(file);
  },
};
