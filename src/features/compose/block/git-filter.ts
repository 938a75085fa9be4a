import { mkdirSync, readdirSync, rmSync, statSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';
import type { EffectContext } from '../../../journal/effect.ts';
import { shellQuote } from '../../../shared/shell-quote.ts';
import { lstatIfPresent, readBytes, readText, unlessMissing } from '../../../system/files.ts';
import { setConfig, unsetConfig, withRepositoryLock } from '../../../system/git/config.ts';
import { askGit, git, literalPattern, tryGit } from '../../../system/git/run.ts';
import { landFile, landingPath, writeAtomic } from '../../../system/landing.ts';
import { BLOCK_PATTERNS, withoutBlock } from './text.ts';

type BlockPlace = Pick<EffectContext, 'root' | 'source' | 'adminDir' | 'commonDir'>;

/** The filter that strips a block. It needs neither wt-env nor Node, so it goes on working when they are gone. */
const CLEAN = `LC_ALL=C awk ${shellQuote(
  `BEGIN { RS = "\\001" } { ${BLOCK_PATTERNS.map((pattern) => `sub(/${pattern}/, "");`).join(' ')} printf "%s", $0 }`,
)}`;

const blocksIn = (adminDir: string): string => join(adminDir, 'blocks');
const attributesIn = (adminDir: string): string => join(adminDir, 'attributes');

/** The git config for this worktree alone: a clone's own, or the file that a linked worktree's config includes. */
const configOf = ({ adminDir, commonDir }: BlockPlace): string =>
  dirname(adminDir) === commonDir ? join(commonDir, 'config') : join(adminDir, 'gitconfig');

/** Brings the worktree's git filter in line with the blocks that are stored. */
async function writeFilter(place: BlockPlace): Promise<void> {
  const [blocks, attributes] = [blocksIn(place.adminDir), attributesIn(place.adminDir)];
  const paths = (
    unlessMissing(() => readdirSync(blocks, { recursive: true, encoding: 'utf8' })) ?? []
  ).filter((path) => statSync(join(blocks, path)).isFile());
  const settings = Object.entries({
    'filter.wt-env.clean': CLEAN,
    'filter.wt-env.smudge': `cat; cat ${shellQuote(blocks).replaceAll('%', '%%')}/%f 2>/dev/null; true`,
    'filter.wt-env.required': 'true',
    'core.attributesFile': attributes,
  });
  if (paths.length === 0) {
    for (const [key] of settings.toReversed()) await unsetConfig(configOf(place), key);
    for (const path of [attributes, blocks]) rmSync(path, { recursive: true, force: true });
    return;
  }
  const personal =
    (await askGit(place.source, ['config', '--path', 'core.attributesFile'])) ??
    join(process.env.XDG_CONFIG_HOME || join(homedir(), '.config'), 'git/attributes');
  const lines = paths.map((path) => `${JSON.stringify(literalPattern(path))} filter=wt-env\n`);
  // The user's own come last, so that a filter of theirs wins.
  writeAtomic(attributes, lines.join('') + (readText(personal) ?? ''));
  for (const [key, value] of settings) await setConfig(configOf(place), key, value);
}

async function storeBlock(place: BlockPlace, path: string, block: string): Promise<void> {
  const stored = join(blocksIn(place.adminDir), path);
  mkdirSync(dirname(stored), { recursive: true });
  if (block) landFile(stored, Buffer.from(block), 0o600);
  else for (const file of [stored, landingPath(stored)]) rmSync(file, { force: true });
  await writeFilter(place);
}

/** Latin-1 keeps every byte of the user's text. */
function rewrite(file: string, block: string): void {
  rmSync(landingPath(file), { force: true });
  const stats = lstatIfPresent(file);
  const before = stats?.isFile() ? readBytes(file) : undefined;
  if (!stats || !before) return;
  const after = Buffer.concat([
    Buffer.from(withoutBlock(before.toString('latin1')), 'latin1'),
    Buffer.from(block),
  ]);
  if (!after.equals(before)) landFile(file, after, stats.mode & 0o777);
}

/** Git calls a file of another size modified without asking the filter, until the index has that size. */
async function refreshIndex(root: string, path: string): Promise<void> {
  const isUnedited =
    (await tryGit(root, ['--literal-pathspecs', 'diff', '--quiet', '--', path])).status === 0;
  if (isUnedited) await git(root, ['update-index', '--', path]);
}

/**
 * Appends a block to a file of the worktree. For a tracked file, a filter takes the block out of whatever git
 * reads and puts it into whatever git writes. Gives false, and leaves no block, where no filter can.
 */
export async function appendBlock(
  place: BlockPlace,
  path: string,
  block: string,
  isTracked: boolean,
): Promise<boolean> {
  const { root, commonDir } = place;
  if (!isTracked) {
    rewrite(join(root, path), block);
    return true;
  }
  if (commonDir === undefined) return false;
  return withRepositoryLock(commonDir, async () => {
    await storeBlock(place, path, block);
    const filter = await git(root, ['check-attr', '-z', 'filter', '--', path]);
    const isFiltered = filter.endsWith('\0wt-env\0');
    rewrite(join(root, path), isFiltered ? block : '');
    await refreshIndex(root, path);
    return isFiltered;
  });
}

export function hasBlock(place: BlockPlace, path: string, block: string, isTracked: boolean): boolean {
  // The paths in the config are absolute, so a repository that was moved needs them again.
  const isFiltered = (): boolean =>
    readText(configOf(place))?.includes(JSON.stringify(attributesIn(place.adminDir)).slice(1, -1)) === true &&
    readText(join(blocksIn(place.adminDir), path)) === block;
  return readBytes(join(place.root, path))?.includes(block) === true && (!isTracked || isFiltered());
}

export async function removeBlock(place: BlockPlace, path: string): Promise<void> {
  const { root, adminDir, commonDir } = place;
  rewrite(join(root, path), '');
  if (commonDir === undefined || !lstatIfPresent(blocksIn(adminDir))) return;
  await withRepositoryLock(commonDir, async () => {
    const isTracked = await askGit(root, ['--literal-pathspecs', 'ls-files', '--', path]);
    if (isTracked) await refreshIndex(root, path);
    await storeBlock(place, path, '');
  });
}
