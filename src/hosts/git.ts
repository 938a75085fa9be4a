import { basename, dirname, join } from 'node:path';
import { isInside } from '../shared/paths.ts';
import { lstatIfPresent, readBytes, realPath } from '../system/files.ts';
import { git } from '../system/git/run.ts';
import { OPT_IN_FILE } from './editing/global-hook.ts';
import { portableCommand } from './editing/templates.ts';
import type { Site, Wiring } from './types.ts';

const LEFTHOOK_FILES = ['lefthook', '.lefthook', '.config/lefthook'].flatMap((name) =>
  ['yml', 'yaml', 'toml', 'json', 'jsonc'].map((extension) => `${name}.${extension}`),
);
const SHELL_SCRIPT = /^#![ \t]*\S*\/(?:env[ \t]+(?:-S[ \t]+)?)?(?:ba|da|k|z)?sh(?:[ \t]|\n|$)/;

const textOf = (file: string): string => readBytes(file)?.toString('latin1') ?? '';

function script(file: string, committed: boolean, self: string, guard = ''): Wiring {
  const values = { WT_ENV: portableCommand(), SELF: self, GUARD: guard };
  return { file, template: 'git/post-checkout.sh', values, committed };
}

/** husky runs its scripts with `sh -e`, whatever their mode and first line. */
const huskyScript = (directory: string): Wiring =>
  script(join(directory, 'post-checkout'), true, 'sh -e "$0"');

/**
 * lefthook takes over only the hooks that its config names. The others are better left to git: lefthook would
 * read the new worktree's config, and so run a stranger's branch.
 */
function lefthookWiring(root: string, ownsHook: boolean): Wiring[] {
  const file = LEFTHOOK_FILES.map((name) => join(root, name)).find((path) => lstatIfPresent(path));
  if (!file || !(ownsHook || /^[^#\n]*\bpost-checkout["']?[ \t]*[:.\]=]/m.test(textOf(file)))) return [];
  return [{ file, template: 'git/lefthook.yaml', values: { WT_ENV: portableCommand() }, committed: true }];
}

function ownHook({ root, commonDir }: Site, file: string): Wiring[] {
  const stats = lstatIfPresent(file);
  const isForeign = stats && !(stats.isFile() && stats.mode & 0o100 && SHELL_SCRIPT.test(textOf(file)));
  const isShared = !isInside(commonDir, file) && !isInside(root, file);
  const guard = isShared ? `[ -f "$(git rev-parse --git-common-dir)/${OPT_IN_FILE}" ] &&\n  ` : '';
  const hook = {
    ...script(file, !isShared && !isInside(commonDir, file), '"$0"', guard),
    isShared,
    isForeign,
  };
  const optIn = { file: join(commonDir, OPT_IN_FILE), template: 'git/opt-in', committed: false };
  return isShared ? [hook, { ...optIn, isAuxiliary: true }] : [hook];
}

export async function gitWirings(site: Site): Promise<Wiring[]> {
  const { root, commonDir } = site;
  const answer = await git(root, ['rev-parse', '--path-format=absolute', '--git-path', 'hooks']);
  const directory = realPath(answer.slice(0, -1));
  const isHusky =
    basename(directory) === '_' && (directory.endsWith('/.husky/_') || lstatIfPresent(join(directory, 'h')));
  if (isHusky) return [huskyScript(dirname(directory))];
  const hook = join(directory, 'post-checkout');
  const isLefthooks = textOf(hook).includes('call_lefthook');
  const lefthook = lefthookWiring(root, isLefthooks);
  if (isLefthooks && lefthook.length > 0) return lefthook;
  // In a fresh clone, either of them takes over with the first install of the dependencies.
  const awaitsHusky = directory === join(commonDir, 'hooks') && lstatIfPresent(join(root, '.husky'));
  return [...ownHook(site, hook), ...lefthook, ...(awaitsHusky ? [huskyScript(join(root, '.husky'))] : [])];
}
