import { join, relative } from 'node:path';
import { ancestorsOf, isWithin } from '../../../shared/paths.ts';
import type { Span } from './spans.ts';
import type { Setting } from './view.ts';

export interface PathContext {
  root: string;
  source: string;
  home: string;
  /** Root-relative files that `up` is about to copy. */
  arriving: string[];
  /** Root-relative directories that the config shares with the main checkout. */
  linked: string[];
  kindOf(path: string): 'file' | 'directory' | undefined;
  /** Whether a directory is the main checkout, also through a link or in another letter case. */
  isSource(directory: string): boolean;
}

/** A path into the main checkout, within a value. */
export interface MainPath {
  /** Relative to the checkout. */
  path: string;
  /** `follows`: rewritten to the worktree. `starts-empty`: the same, but that directory is missing. `shared`: kept. */
  fate: 'follows' | 'starts-empty' | 'shared';
  span: Span;
}

/** Variables that name the main checkout on purpose, belong to the shell, or lead to a running server. */
const STAYS =
  /^(?:_|(?:OLD)?PWD|TMPDIR|(?:WT|GIT|XDG|DIRENV|__MISE|CLAUDE|CODEX|CONDUCTOR|CURSOR|SUPERSET|VSCODE|ZED)_\w+|REPO_ROOT|ROOT_WORKTREE_PATH)$|(?:HOST|SOCK|SOCKET|SOCKET_DIR)$/;
/** Directories of installed tools. They hold none of the project's code, and `up` does not create them. */
const TOOLS = /^\.(?:git|devenv|devbox|direnv|flox|hermit|tools?|asdf|mise|nix[\w-]*)(?:\/|$)/;
const PATH_START = /(?<=^|[\s:=,;'"([]|file:\/\/|(?:^|\s)-[IL])~?\/(?!\/)/g;
const PATH_END = /[:,;'")\]\n]|\s+[-/]|$/;
const MAX_PATH = 4096;

/** How much of the text spells the main checkout's directory. */
function sourceLength(text: string, { source, home, kindOf, isSource }: PathContext): number | undefined {
  const rest = text.slice(source.length);
  if (text.startsWith(source) && (rest.startsWith('/') || rest.search(PATH_END) === 0)) return source.length;
  const path = text.slice(0, text.search(PATH_END));
  for (const spelled of [...ancestorsOf(path), path]) {
    const directory = spelled.replace(/^~/, () => home);
    if (kindOf(directory) !== 'directory') return undefined;
    if (isSource(directory)) return spelled.replace(/\/+$/, '').length;
  }
  return undefined;
}

function fateOf(
  path: string,
  { root, source, arriving, linked, kindOf }: PathContext,
): MainPath['fate'] | undefined {
  const isLacking = (place: string): boolean =>
    !kindOf(join(root, place)) && !arriving.some((file) => isWithin(place, file));
  // A submodule has a `.git` too, but the worktree has its directory.
  const holdsOtherCheckouts = (place: string): boolean =>
    (kindOf(join(source, place, '.git')) !== undefined || isWithin(join(source, place), root)) &&
    isLacking(place);
  if (
    isWithin('..', path) ||
    isWithin(root, join(source, path)) ||
    isWithin('.git', path) ||
    linked.some((directory) => isWithin(directory, path)) ||
    [...ancestorsOf(path), path].some(holdsOtherCheckouts)
  )
    return undefined;
  const kind = kindOf(join(source, path));
  if (kind === undefined || !isLacking(path)) return 'follows';
  return kind === 'file' || TOOLS.test(path) ? 'shared' : 'starts-empty';
}

/** The paths into the main checkout that a value holds, alone or in a list such as `PATH`. */
export function mainPathsIn({ name, value, pieces }: Setting, context: PathContext | undefined): MainPath[] {
  // When the repository is the home directory, every path of the user's leads into it.
  if (!context || !value.includes('/') || STAYS.test(name) || isWithin(context.source, context.home))
    return [];
  if (pieces.some(({ reference }) => reference === 'WT_MAIN')) return [];
  return [...value.matchAll(PATH_START)].flatMap(({ index: start }): MainPath[] => {
    const text = value.slice(start, start + MAX_PATH);
    const length = isWithin(context.root, text.split(':', 1)[0] ?? '')
      ? undefined
      : sourceLength(text, context);
    if (length === undefined) return [];
    const rest = text.slice(length);
    const path = relative(context.source, context.source + rest.slice(0, rest.search(PATH_END))) || '.';
    const fate = fateOf(path, context);
    return fate ? [{ path, fate, span: { start, end: start + length, text: context.root } }] : [];
  });
}

export const pathSpans = (setting: Setting, context: PathContext | undefined): Span[] =>
  mainPathsIn(setting, context).flatMap(({ fate, span }) => (fate === 'shared' ? [] : span));
