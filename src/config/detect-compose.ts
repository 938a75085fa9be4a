import { basename, dirname, isAbsolute, join, normalize } from 'node:path';
import { type ComposeFiles, OVERRIDE_HEADER } from '../shared/compose-model.ts';
import { unquote } from '../shared/env-quote.ts';
import { UsageError } from '../shared/errors.ts';
import { digest, readText } from '../system/files.ts';
import { findComposeCalls, NOT_FOR_DEVELOPMENT } from './compose-calls.ts';
import type { ComposeSettings, EnvFile } from './types.ts';

/** In the order in which Compose tries them. */
export const COMPOSE_NAMES = ['compose.yaml', 'compose.yml', 'docker-compose.yml', 'docker-compose.yaml'];
const OVERRIDE_NAMES = [
  'compose.override.yml',
  'compose.override.yaml',
  'docker-compose.override.yml',
  'docker-compose.override.yaml',
];

const MAX_FILE_BYTES = 4 * 1024 * 1024;

function foundByName(
  root: string,
  directory: string,
): Pick<ComposeFiles, 'files' | 'ownOverride'> | undefined {
  const read = (name: string) => ({
    path: join(directory, name),
    text: readText(join(root, directory, name), MAX_FILE_BYTES) ?? '',
  });
  const base = COMPOSE_NAMES.map(read).find(({ text }) => text);
  const ownOverride = OVERRIDE_NAMES.map(read).find(({ text }) => text && !text.startsWith(OVERRIDE_HEADER));
  return base && { files: ownOverride ? [base.path, ownOverride.path] : [base.path], ownOverride };
}

/** The files' text, with that of every YAML file that they mention, as `include` and `extends` do. */
function readWithIncludes(root: string, files: string[]): Map<string, string> {
  const texts = new Map(files.map((file) => [file, '']));
  for (const file of texts.keys()) {
    const text = readText(isAbsolute(file) ? file : join(root, file), MAX_FILE_BYTES) ?? '';
    texts.set(file, text);
    for (const [mentioned] of text.matchAll(/(?<![\w./-])[\w./-]+\.ya?ml\b/g)) {
      const path = isAbsolute(mentioned) ? mentioned : join(dirname(file), mentioned);
      if (!texts.has(path)) texts.set(path, '');
    }
  }
  return texts;
}

function statedFiles(root: string, settings: ComposeSettings, envFiles: EnvFile[]): string[] | undefined {
  const written = envFiles
    .find(({ path }) => path === '.env')
    ?.variables.findLast(({ name }) => name === 'COMPOSE_FILE');
  const listed = (written ? unquote(written.raw).inner : process.env.COMPOSE_FILE)?.split(':');
  // An exported list with one of our overrides in it is another worktree's, or our own from `wt-env run`.
  const files =
    settings.files ??
    (listed?.some((file) => file.includes('wt-env/')) ? undefined : listed?.filter(Boolean).map(normalize));
  const missing = settings.files?.find((file) => readText(join(root, file)) === undefined);
  if (missing)
    throw new UsageError(`compose.files names ${missing}, which does not exist.`, {
      hint: 'Mend worktree.env.yaml, then run: wt-env up',
    });
  return files?.length ? files : undefined;
}

/** `candidates` are the tracked files with Compose's names; `scripts` are those that may call it. */
export function detectCompose(
  root: string,
  settings: ComposeSettings,
  envFiles: EnvFile[],
  { candidates, scripts }: { candidates: string[]; scripts: string[] },
): ComposeFiles | undefined {
  const calls = findComposeCalls(root, scripts);
  const stated = statedFiles(root, settings, envFiles);
  const nearest = candidates
    .filter((path) => !NOT_FOR_DEVELOPMENT.test(path))
    .sort((a, b) => a.length - b.length)[0];
  const naming = calls.filter(({ files }) => files.length > 0);
  const forDevelopment =
    naming.find(({ files }) => !files.some((file) => /test|e2e/.test(basename(file)))) ?? naming[0];
  const files =
    stated ??
    foundByName(root, '.')?.files ??
    forDevelopment?.files ??
    (nearest && foundByName(root, dirname(nearest))?.files);
  if (!files) return undefined;
  const directory = dirname(files[0] ?? '');
  const byName = foundByName(root, directory);
  const isByName = byName?.files.join() === files.join();
  const texts = readWithIncludes(root, files);
  const variables = [...texts.values()].flatMap((text) =>
    [...text.matchAll(/\$\{?([A-Za-z_]\w*)/g)].map(([, name = '']) => name),
  );
  return {
    files,
    directory,
    foundByName: isByName,
    stated: stated !== undefined,
    ownOverride: isByName ? byName?.ownOverride : undefined,
    variables: [...new Set(variables)],
    fingerprint: digest(JSON.stringify([...texts].filter(([, text]) => !text.startsWith(OVERRIDE_HEADER)))),
    scripts: calls
      .filter(({ command, namesProject }) => namesProject || !command.includes('wt-env'))
      .map((call) => (call.files.length > 0 ? call : { ...call, files })),
  };
}
