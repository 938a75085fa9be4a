import { basename, join } from 'node:path';
import { listed } from '../../shared/listed.ts';
import { lstatIfPresent } from '../../system/files.ts';
import { filesContaining } from '../../system/git/files.ts';
import type { Round } from '../feature.ts';
import type { Notice } from '../notices.ts';
import { codeOf } from './look/scripts.ts';
import type { GeneratedFacts } from './look.ts';

const MOST_FILES_READ = 200;
const SOURCE_FILE = /\.(?:[cm]?[jt]sx?|vue|svelte|astro|py|go|dart|rb)$/;
/** An import in any of those languages. Go's may be a line that has nothing but the path. */
const IMPORT = /^.*\b(?:import|from|require|require_relative|part)\b.*|^\s*(?:\w+ )?"[^"\s]+"\s*$/gm;

const stemOf = (path: string): string => basename(path).replace(/(?<=.)(?:\.d)?\.\w+$/, '');

/** Those of the paths whose name an import has. */
async function importedAmong(root: string, paths: string[]): Promise<string[]> {
  if (paths.length === 0) return [];
  const files = (await filesContaining(root, [...new Set(paths.map(stemOf))], ['json', 'md', 'lock'])) ?? [];
  const words = files
    .filter((path) => SOURCE_FILE.test(path))
    .slice(0, MOST_FILES_READ)
    .flatMap((path) => codeOf(join(root, path)).match(IMPORT) ?? [])
    .flatMap((line) => line.split(/[^\w.-]+/));
  const imported = `.${[...new Set(words)].join('.')}.`;
  return paths.filter((path) => imported.includes(`.${stemOf(path)}.`));
}

/** Names what neither the install, a generator nor `setup` has made, with the command that makes it. */
export async function findStillMissing({ expected }: GeneratedFacts, round: Round): Promise<Notice[]> {
  const { request, worktree } = round;
  if (request.dryRun || !request.isTrusted || !request.steps.includes('setup')) return [];
  const isMissing = (path: string): boolean => !lstatIfPresent(join(worktree.root, path));
  const guessed = expected.flatMap(({ outputs, isGuess }) => (isGuess ? outputs.filter(isMissing) : []));
  const imported = await importedAmong(worktree.root, guessed);
  const byCommand = new Map<string | undefined, string[]>();
  for (const { outputs, command, isGuess } of expected)
    for (const path of outputs.filter((one) => (isGuess ? imported.includes(one) : isMissing(one))))
      byCommand.set(command, [...(byCommand.get(command) ?? []), path]);
  return [...byCommand].map(([command, paths]) => ({
    kind: 'not-generated',
    subject: listed(paths),
    ...(command && { command }),
  }));
}
