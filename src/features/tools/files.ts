import { basename, join } from 'node:path';
import { isWithin } from '../../shared/paths.ts';
import { linkedAncestor } from '../../system/containment.ts';
import { readText } from '../../system/files.ts';
import { unquote } from '../env/quote.ts';
import { parseAssignments, readEnvText } from '../env/text.ts';
import type { EnvFile } from '../env/types.ts';
import type { Round } from '../feature.ts';

/** The names of the tools' config files. */
export const TOOL_FILES = new Set([
  'turbo.json',
  'turbo.jsonc',
  'nx.json',
  'wrangler.toml',
  'wrangler.json',
  'wrangler.jsonc',
  // Supabase's.
  'config.toml',
  'config.json',
  'config.jsonc',
]);

/** A tool's config files: the tracked ones, and the ignored ones that come from the main checkout. */
export function configFiles({ listings, facts }: Round, tool: string): string[] {
  const isMatch = (path: string): boolean =>
    path.includes(`${tool}.`) && TOOL_FILES.has(basename(path)) && basename(path).startsWith(tool);
  return [...listings.projectFiles.toolFiles, ...facts.files.included.keys()].filter(isMatch);
}

/** A file's text as the worktree has it, or is about to get it. */
export function textOf({ worktree, facts }: Round, path: string): string | undefined {
  const own = readText(join(worktree.root, path));
  return own ?? (facts.files.included.has(path) ? readText(join(worktree.source, path)) : undefined);
}

/** What these env files, the strongest first, set in the main checkout. */
export function mainVariables({ worktree }: Round, paths: string[]): Map<string, string> {
  const assignments = paths
    .toReversed()
    .flatMap((path) => parseAssignments(readEnvText(join(worktree.source, path)) ?? ''));
  return new Map(assignments.map(({ name, raw }) => [name, unquote(raw).inner]));
}

export const isTracked = ({ listings }: Round, path: string): boolean =>
  listings.tracked.checkedOut.includes(path);

/** Whether a write there would land in another checkout. The user has then chosen to share it. */
export const isLinked = ({ config, worktree }: Round, path: string): boolean =>
  config.symlink.some((link) => isWithin(link, path)) || linkedAncestor(worktree.root, path) !== undefined;

/** The first of a directory's env files, by these names, that we may write. */
export const carrierIn = (round: Round, directory: string, names: string[]): string | undefined =>
  names.map((name) => join(directory, name)).find((path) => !isTracked(round, path));

/** Whether the last `up` did not yet give this variable. Only then does the folder that it names need an ignore rule. */
export const isNewVariable = ({ journal }: Round, name: string): boolean =>
  !journal.note('values')?.names.includes(name);

/** The defaults that the project does not override under their variable's other name. */
export const usedDefaults = (defaults: EnvFile[], envFiles: EnvFile[]): EnvFile[] =>
  defaults.filter(
    ({ directory, synonym = '' }) =>
      !process.env[synonym] &&
      !envFiles.some(
        (file) => file.directory === directory && file.variables.some(({ name }) => name === synonym),
      ),
  );
