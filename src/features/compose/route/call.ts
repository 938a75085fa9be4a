import { readFileSync } from 'node:fs';
import { dirname, join, relative, resolve } from 'node:path';
import type { Journal } from '../../../journal/journal.ts';
import { digest } from '../../../shared/digest.ts';
import { ancestorsOf, isInside } from '../../../shared/paths.ts';
import type { Environment } from '../../../system/exec.ts';
import { readText, realPath } from '../../../system/files.ts';
import { writeAtomic } from '../../../system/landing.ts';
import { withPrivateParent } from '../../../system/state.ts';
import { unquote } from '../../env/quote.ts';
import { parseAssignments } from '../../env/text.ts';
import type { ComposeArguments } from '../arguments.ts';
import { isRemote } from '../docker/compose.ts';
import { foundByName } from '../look/detect.ts';
import { type ComposeReader, composeReader } from '../look/files.ts';
import { callsFolderIn, OVERRIDE_HEADER } from '../model.ts';
import { PROJECT } from '../plan/projects.ts';

/** What a call of Compose would mean in the main checkout. Paths are relative to the worktree's root. */
export interface Call {
  files: string[];
  directory: string;
  envFiles: string[];
  /** The project's name, if the call itself gives one. */
  name: string | undefined;
}

export const readerIn = (root: string): ComposeReader => composeReader(root, root, new Set());

/** A pipe can be read only once, and Compose has to read it after us. */
function saved(file: string, adminDir: string): string {
  const text = readFileSync(file === '-' ? 0 : file, 'utf8');
  const copy = join(callsFolderIn(adminDir), `${digest(text)}.input.yaml`);
  writeAtomic(withPrivateParent(copy), text, 0o600);
  return copy;
}

const isPipe = (file: string): boolean => /^(?:-|\/dev\/stdin|\/(?:dev|proc\/self)\/fd\/\d+)$/.test(file);

/** Finds the files as Compose does: by `-f`, by `COMPOSE_FILE`, or by name from the directory upwards. */
export function understandCall(
  args: ComposeArguments,
  cwd: string,
  env: Environment,
  journal: Journal,
  { root, adminDir }: { root: string; adminDir: string },
): Call {
  const read = readerIn(root);
  const local = (path: string): string => {
    const absolute = resolve(cwd, path);
    // A link to a file counts where it lies, as it does for Compose.
    const real = join(realPath(dirname(absolute)), relative(dirname(absolute), absolute));
    return relative(root, isInside(root, real) ? real : absolute) || '.';
  };
  const own = (files: string[]): string[] =>
    files
      .map((file) => (isRemote(file) ? file : local(isPipe(file) ? saved(file, adminDir) : file)))
      .filter((file) => !read(file)?.startsWith(OVERRIDE_HEADER));
  const start = local(args.directory ?? '.');
  const stated = args.envFiles.length > 0 ? args.envFiles : (env.COMPOSE_ENV_FILES?.split(',') ?? []);
  const envFiles = stated.filter(Boolean).map(local);
  const first = journal.note('compose');
  const firstFiles = first?.files.slice(0, -1);

  const listedIn = (value = ''): string[] =>
    own(value.split(env.COMPOSE_PATH_SEPARATOR || ':').filter(Boolean));
  const fromFile = (envFiles.length > 0 ? envFiles : [join(start, '.env')])
    .flatMap((path) => parseAssignments(readText(resolve(root, path)) ?? ''))
    .findLast(({ name }) => name === 'COMPOSE_FILE');
  // `wt-env run` exports the first stack's files, which must not hide those of another directory.
  const exported = env.COMPOSE_FILE?.endsWith(first?.files.at(-1) ?? '\0') ? [] : listedIn(env.COMPOSE_FILE);
  const byName = isInside(root, resolve(root, start))
    ? [start, ...ancestorsOf(start).toReversed(), '.']
    : [start];
  const files =
    [
      own(args.files),
      exported,
      listedIn(fromFile && unquote(fromFile.raw).inner),
      ...byName.map((directory) =>
        directory === '.' && env.COMPOSE_FILE ? firstFiles : foundByName(read, directory),
      ),
    ].find((list) => list?.length) ?? [];

  const isByFile =
    args.directory === undefined && files[0] && !isPipe(args.files[0] ?? '') && !isRemote(files[0]);
  const directory = isByFile ? dirname(files[0] ?? '') : start;
  // Without `-f`, Compose reads the working directory's `.env` over the project's.
  const implied = args.files.length > 0 ? [directory] : [...new Set([directory, start])];
  const ours = journal.effectsOf('compose-project')[0]?.project;
  return {
    files,
    directory,
    envFiles: envFiles.length > 0 ? envFiles : implied.map((path) => join(path, '.env')),
    name: args.project ?? (env[PROJECT] === ours ? undefined : env[PROJECT] || undefined),
  };
}
