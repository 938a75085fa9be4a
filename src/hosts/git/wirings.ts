import { basename, dirname, join } from 'node:path';
import { isInside } from '../../shared/paths.ts';
import { lstatIfPresent, readBytes, realPath } from '../../system/files.ts';
import { git } from '../../system/git/run.ts';
import type { Site, Wiring } from '../host.ts';
import { OPT_IN_FILE } from './global-hook.ts';

const LEFTHOOK_FILES = ['lefthook', '.lefthook', '.config/lefthook'].flatMap((name) =>
  ['yml', 'yaml', 'toml', 'json', 'jsonc'].map((extension) => `${name}.${extension}`),
);
const SHELL_SCRIPT = /^#![ \t]*\S*\/(?:env[ \t]+(?:-S[ \t]+)?)?(?:ba|da|k|z)?sh(?:[ \t]|\n|$)/;

const textOf = (file: string): string => readBytes(file)?.toString('latin1') ?? '';

function script(usual: Wiring, file: string, self: string, guard = ''): Wiring {
  return { ...usual, file, values: { ...usual.values, SELF: self, GUARD: guard } };
}

/**
 * lefthook takes over only the hooks that its config names. The others are better left to git: lefthook would
 * read the new worktree's config, and so run an untrusted branch's code.
 */
function lefthookWiring(usual: Wiring, root: string, ownsHook: boolean): Wiring[] {
  const file = LEFTHOOK_FILES.map((name) => join(root, name)).find((path) => lstatIfPresent(path));
  if (!file || !(ownsHook || /^[^#\n]*\bpost-checkout["']?[ \t]*[:.\]=]/m.test(textOf(file)))) return [];
  return [{ ...usual, file, template: 'git/lefthook.yaml' }];
}

function ownHook(usual: Wiring, { root, commonDir }: Site, file: string): Wiring[] {
  const stats = lstatIfPresent(file);
  const isForeign = stats && !(stats.isFile() && stats.mode & 0o100 && SHELL_SCRIPT.test(textOf(file)));
  const isGlobal = !isInside(commonDir, file) && !isInside(root, file);
  const guard = isGlobal ? `[ -f "$(git rev-parse --git-common-dir)/${OPT_IN_FILE}" ] &&\n  ` : '';
  const committed = !isGlobal && !isInside(commonDir, file);
  const hook = { ...script(usual, file, '"$0"', guard), committed, isGlobal, isForeign };
  const optIn = { file: join(commonDir, OPT_IN_FILE), template: 'git/opt-in', committed: false };
  return isGlobal ? [hook, { ...optIn, isAuxiliary: true }] : [hook];
}

export async function gitWirings(usual: Wiring, site: Site): Promise<Wiring[]> {
  const { root, commonDir } = site;
  const answer = await git(root, ['rev-parse', '--path-format=absolute', '--git-path', 'hooks']);
  const directory = realPath(answer.slice(0, -1));
  // husky runs its scripts with `sh -e`, whatever their mode and first line.
  const huskyScript = (folder: string): Wiring => script(usual, join(folder, 'post-checkout'), 'sh -e "$0"');
  const isHusky =
    basename(directory) === '_' && (directory.endsWith('/.husky/_') || lstatIfPresent(join(directory, 'h')));
  if (isHusky) return [huskyScript(dirname(directory))];
  const hook = join(directory, 'post-checkout');
  const isLefthooks = textOf(hook).includes('call_lefthook');
  const lefthook = lefthookWiring(usual, root, isLefthooks);
  if (isLefthooks && lefthook.length > 0) return lefthook;
  // In a fresh clone, husky or lefthook replaces git's own hook when the dependencies are first installed.
  const awaitsHusky = directory === join(commonDir, 'hooks') && lstatIfPresent(join(root, '.husky'));
  return [
    ...ownHook(usual, site, hook),
    ...lefthook,
    ...(awaitsHusky ? [huskyScript(join(root, '.husky'))] : []),
  ];
}
