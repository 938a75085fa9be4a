import { rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import type { BaseEffect, EffectContext, EffectKind } from '../../../journal/effect.ts';
import { WtEnvError } from '../../../shared/errors.ts';
import { containedPath, ownPath } from '../../../system/containment.ts';
import { lstatIfPresent, readText } from '../../../system/files.ts';
import { landFile, landingPath } from '../../../system/landing.ts';
import { keepRecoverable } from '../../../system/recoverable.ts';
import { appendBlock, hasBlock, removeBlock } from '../block/git-filter.ts';
import { OVERRIDE_HEADER, overridePathIn } from '../model.ts';

/** The generated override. It is remade from the project's files, so edits belong there. */
export interface ComposeFileEffect extends BaseEffect {
  kind: 'compose-file';
  /** Root-relative; absent for the copy in the admin directory, which every worktree has. */
  path: string | undefined;
  /** The id of the stack, for a copy in the admin directory. */
  stack?: string;
  content: string;
  /** Set when the content is a block for the end of one of the project's files, and no file of ours. */
  appendTo?: { file: string; isTracked: boolean };
}

const isOurs = (file: string): boolean => readText(file)?.startsWith(OVERRIDE_HEADER) === true;

async function append(
  { file, isTracked }: NonNullable<ComposeFileEffect['appendTo']>,
  block: string,
  context: EffectContext,
): Promise<void> {
  const isLink = lstatIfPresent(containedPath(context.root, file))?.isSymbolicLink();
  if (!isLink && (await appendBlock(context, file, block, isTracked))) return;
  const edit = /\.yml$/.test(file)
    ? `Rename ${file} to ${file.replace(/yml$/, 'yaml')}`
    : `Keep ${file} out of version control, or remove its COMPOSE_ lines and the Compose files' \`name\` keys`;
  throw new WtEnvError(
    `With ${file} as it is, \`docker compose down -v\` here could remove the main checkout's containers or volumes. wt-env cannot add its guard to a link, to a file with a git filter, or outside git.`,
    { hint: `${edit}, then run: wt-env up. Until then, do not run Compose here.` },
  );
}

export const composeFile: EffectKind<ComposeFileEffect, null> = {
  livesIn: 'worktree',
  async apply({ path, stack, content, appendTo }, context, earlier) {
    if (appendTo) return append(appendTo, content, context).then(() => null);
    const file =
      path === undefined ? overridePathIn(context.adminDir, stack) : containedPath(context.root, path);
    if (lstatIfPresent(file) && !isOurs(file)) {
      throw new WtEnvError(`${path} is in the way of the generated override.`, {
        hint: 'Remove it, then run: wt-env up',
      });
    }
    // After a run that was cut off, the file may be any earlier version of ours.
    const isEdited =
      earlier?.done !== false && ![undefined, content, earlier?.effect.content].includes(readText(file));
    if (path !== undefined && isEdited) {
      const detail = keepRecoverable(context.root, [path], basename(context.root), () =>
        landFile(file, content, 0o600),
      );
      context.notify({ kind: 'set-aside', subject: path, detail });
    } else landFile(file, content, 0o600);
    return null;
  },
  inspect({ path, stack, content, appendTo }, _result, context) {
    if (appendTo) return hasBlock(context, appendTo.file, content, appendTo.isTracked);
    return (
      readText(path === undefined ? overridePathIn(context.adminDir, stack) : join(context.root, path)) ===
      content
    );
  },
  async revert({ effect: { path, stack, content, appendTo }, done }, context) {
    const { root, adminDir, notify } = context;
    if (appendTo) return ownPath(root, appendTo.file) ? removeBlock(context, appendTo.file) : undefined;
    const file = path === undefined ? overridePathIn(adminDir, stack) : ownPath(root, path);
    if (file === undefined) return;
    rmSync(landingPath(file), { force: true });
    if (!isOurs(file)) return;
    if (path !== undefined && done && readText(file) !== content)
      notify({ kind: 'kept-file', subject: path });
    else rmSync(file);
  },
};
