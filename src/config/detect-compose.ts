import { basename, dirname, join, normalize } from 'node:path';
import { type ComposeCall, type ComposeFiles, OVERRIDE_HEADER } from '../shared/compose-model.ts';
import { digest } from '../shared/digest.ts';
import { unquote } from '../shared/env-quote.ts';
import { UsageError } from '../shared/errors.ts';
import { NOT_FOR_DEVELOPMENT } from './compose-calls.ts';
import { type ComposeReader, readWithIncludes } from './compose-files.ts';
import type { ComposeSettings, EnvFile } from './types.ts';

/** In the order in which Compose tries them. */
const COMPOSE_NAMES = ['compose.yaml', 'compose.yml', 'docker-compose.yml', 'docker-compose.yaml'];
const OVERRIDE_NAMES = [
  'compose.override.yml',
  'compose.override.yaml',
  'docker-compose.override.yml',
  'docker-compose.override.yaml',
];

const isForTests = (file: string): boolean => /test|e2e/.test(basename(file));

function foundByName(
  read: ComposeReader,
  directory: string,
): Pick<ComposeFiles, 'files' | 'ownOverride'> | undefined {
  const open = (name: string) => ({ path: join(directory, name), text: read(join(directory, name)) });
  const base = COMPOSE_NAMES.map(open).find(({ text }) => text);
  const ownOverride = OVERRIDE_NAMES.map(open).find(({ text }) => text && !text.startsWith(OVERRIDE_HEADER));
  return base && { files: ownOverride ? [base.path, ownOverride.path] : [base.path], ownOverride };
}

function statedFiles(
  read: ComposeReader,
  settings: ComposeSettings,
  envFiles: EnvFile[],
): string[] | undefined {
  const written = envFiles
    .find(({ path }) => path === '.env')
    ?.variables.findLast(({ name }) => name === 'COMPOSE_FILE');
  const listed = (written ? unquote(written.raw).inner : process.env.COMPOSE_FILE)?.split(':');
  // An exported list with one of our overrides in it is another worktree's, or our own from `wt-env run`.
  const files =
    settings.files ??
    (listed?.some((file) => file.includes('wt-env/')) ? undefined : listed?.filter(Boolean).map(normalize));
  const missing = settings.files?.find((file) => read(file) === '');
  if (missing) {
    throw new UsageError(`compose.files names ${missing}, which is missing or empty.`, {
      hint: 'Mend worktree.env.yaml, then run: wt-env up',
    });
  }
  return files?.length ? files : undefined;
}

/** The likeliest to be the development stack come first. */
function rankCandidates(paths: string[]): string[] {
  const rank = (path: string): number =>
    COMPOSE_NAMES.includes(basename(path))
      ? 0
      : /dev|local/.test(basename(path))
        ? 1
        : isForTests(path)
          ? 3
          : 2;
  return paths
    .filter((path) => !NOT_FOR_DEVELOPMENT.test(path) && !OVERRIDE_NAMES.includes(basename(path)))
    .sort((a, b) => rank(a) - rank(b) || a.length - b.length);
}

function pinsVolume(text: string): boolean {
  return /\bname\s*:/.test(text.match(/^volumes:.*(?:\r?\n(?:[ \t#].*)?)*/m)?.[0].replace(/#.*/g, '') ?? '');
}

/** `candidates` are the files with Compose's names. */
export function detectCompose(
  read: ComposeReader,
  settings: ComposeSettings,
  envFiles: EnvFile[],
  { candidates, calls }: { candidates: string[]; calls: ComposeCall[] },
): ComposeFiles | undefined {
  const stated = statedFiles(read, settings, envFiles);
  const naming = calls.filter(({ files }) => files.length > 0);
  const scripted = (naming.find(({ files }) => !files.some(isForTests)) ?? naming[0])?.files;
  const ranked = rankCandidates(candidates);
  const likeliest = ranked[0] && (foundByName(read, dirname(ranked[0]))?.files ?? [ranked[0]]);
  const files = stated ?? foundByName(read, '.')?.files ?? scripted ?? likeliest;
  if (!files) return undefined;
  const directory = dirname(files[0] ?? '');
  const byName = foundByName(read, directory);
  const isByName = byName?.files.join() === files.join();
  const texts = readWithIncludes(read, files);
  const variables = [...texts.values()].flatMap((text) =>
    [...text.matchAll(/\$\{?([A-Za-z_]\w*)/g)].map(([, name = '']) => name),
  );
  const elsewhere = [...ranked, ...naming.flatMap((call) => call.files[0] ?? [])].filter(
    (path) => dirname(path) !== directory && !texts.has(path),
  );
  const ownCalls = calls.filter((call) => call.files.length === 0 || call.files[0] === files[0]);
  return {
    files,
    directory,
    foundByName: isByName,
    stated: stated !== undefined,
    isScripted: files === scripted,
    ownOverride: isByName ? byName?.ownOverride : undefined,
    variables: [...new Set(variables)],
    fingerprint: digest(JSON.stringify([...texts].filter(([, text]) => !text.startsWith(OVERRIDE_HEADER)))),
    scripts: calls
      .filter((call) => call.namesProject || (call.files.length > 0 && !call.command.includes('wt-env')))
      .map((call) => (call.files.length > 0 ? call : { ...call, files })),
    envFiles:
      ownCalls
        .find((call) => call.envFiles.length > 0)
        ?.envFiles.filter((path) => envFiles.some((file) => file.path === path)) ?? [],
    others: [
      ...new Map(
        elsewhere.toReversed().map((path) => [dirname(path), { path, pinsVolume: pinsVolume(read(path)) }]),
      ).values(),
    ],
  };
}
