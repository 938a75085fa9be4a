import { basename, dirname, join, normalize } from 'node:path';
import type { ComposeConfig } from '../../../config/types.ts';
import { digest } from '../../../shared/digest.ts';
import { UsageError } from '../../../shared/errors.ts';
import { unquote } from '../../env/quote.ts';
import type { EnvFile } from '../../env/types.ts';
import { type ComposeCall, type ComposeFiles, OVERRIDE_HEADER, type StackPlace } from '../model.ts';
import { NOT_FOR_DEVELOPMENT } from './calls.ts';
import { type ComposeReader, readWithIncludes } from './files.ts';

/** In the order in which Compose tries them. */
const COMPOSE_NAMES = ['compose.yaml', 'compose.yml', 'docker-compose.yml', 'docker-compose.yaml'];
const OVERRIDE_NAMES = [
  'compose.override.yml',
  'compose.override.yaml',
  'docker-compose.override.yml',
  'docker-compose.override.yaml',
];

const isForTests = (file: string): boolean => /test|e2e/.test(basename(file));

/** The project's own files that Compose finds in a directory. It takes the first of each list, even an empty one. */
function foundByName(read: ComposeReader, directory: string): string[] | undefined {
  const [base, override] = [COMPOSE_NAMES, OVERRIDE_NAMES].map((names) =>
    names
      .map((name) => join(directory, name))
      .find((path) => read(path)?.startsWith(OVERRIDE_HEADER) === false),
  );
  return base && read(base) ? [base, override ?? []].flat() : undefined;
}

export const hasBaseFile = (read: ComposeReader): boolean => foundByName(read, '.') !== undefined;

function statedFiles(
  read: ComposeReader,
  settings: ComposeConfig,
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
  const missing = settings.files?.find((file) => !read(file));
  if (missing) {
    throw new UsageError(`compose.files names ${missing}, which is missing or empty.`, {
      hint: 'Fix worktree.env.yaml, then run: wt-env up',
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

/** Judged without Compose, so an anchor, a merge key or JSON counts as soon as any `name` is nested in the file. */
function pinsVolume(written: string): boolean {
  const text = written.replace(/(?:^|\s)#.*/g, '');
  const section = text.match(/^volumes:.*(?:\r?\n(?:[ \t].*)?)*/m)?.[0];
  const isPlain = section === undefined ? !/"volumes"/.test(text) : !section.includes('*');
  return /[ \t{,]["']?name["']?\s*:/.test(isPlain ? (section ?? '') : text);
}

function placeOf(read: ComposeReader, files: string[], calls: ComposeCall[]): StackPlace {
  const directory = dirname(files[0] ?? '');
  const pins = (paths: string[]): boolean =>
    [...readWithIncludes(read, paths).values()].some(
      (text) => !text.startsWith(OVERRIDE_HEADER) && pinsVolume(text),
    );
  const found = foundByName(read, directory) ?? [];
  const [base, override] = found;
  return {
    directory,
    byName:
      base === undefined
        ? undefined
        : {
            base,
            ownOverride: override === undefined ? undefined : { path: override, text: read(override) ?? '' },
            pinsVolume: pins(found),
          },
    isNamed: [...files, ...found].some((file) => /^(?:name|\{?\s{0,3}"name")\s*:/m.test(read(file) ?? '')),
    pinsVolume: pins(files),
    takesFileFlags:
      base !== files[0] || calls.some((call) => call.files[0] && dirname(call.files[0]) === directory),
  };
}

/** `candidates` are the files with Compose's names. */
export function detectCompose(
  read: ComposeReader,
  settings: ComposeConfig,
  envFiles: EnvFile[],
  { candidates, calls }: { candidates: string[]; calls: ComposeCall[] },
): ComposeFiles | undefined {
  const stated = statedFiles(read, settings, envFiles);
  const naming = calls.filter(({ files }) => files.length > 0);
  const scripted = (naming.find(({ files }) => !files.some(isForTests)) ?? naming[0])?.files;
  const ranked = rankCandidates(candidates.filter((path) => !read(path)?.startsWith(OVERRIDE_HEADER)));
  const likeliest = ranked[0] && (foundByName(read, dirname(ranked[0])) ?? [ranked[0]]);
  const files = stated ?? foundByName(read, '.') ?? scripted ?? likeliest;
  if (!files) return undefined;
  const directory = dirname(files[0] ?? '');
  const texts = readWithIncludes(read, files);
  const variables = [...texts.values()].flatMap((text) =>
    [...text.matchAll(/\$\{?([A-Za-z_]\w*)/g)].map(([, name = '']) => name),
  );
  const elsewhere = [...ranked, ...naming.flatMap((call) => call.files[0] ?? [])].filter(
    (path) => dirname(path) !== directory && !texts.has(path),
  );
  const ownCalls = calls.filter((call) => call.files.length === 0 || call.files[0] === files[0]);
  return {
    ...placeOf(read, files, calls),
    files,
    foundByName: foundByName(read, directory)?.join() === files.join(),
    stated: stated !== undefined,
    isScripted: files === scripted,
    variables: [...new Set(variables)],
    fingerprint: digest(JSON.stringify([...texts].filter(([, text]) => !text.startsWith(OVERRIDE_HEADER)))),
    scripts: calls
      .filter((call) => !call.isIsolated && (call.namesProject || call.files.length > 0))
      .map((call) => (call.files.length > 0 ? call : { ...call, files })),
    envFiles:
      ownCalls
        .find((call) => call.envFiles.length > 0)
        ?.envFiles.filter((path) => envFiles.some((file) => file.path === path)) ?? [],
    others: [...new Map(elsewhere.toReversed().map((path) => [dirname(path), path])).values()].map(
      (path) => ({
        ...placeOf(read, [path, ...(foundByName(read, dirname(path)) ?? [])], calls),
        path,
      }),
    ),
  };
}
