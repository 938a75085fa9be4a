import { dirname, join } from 'node:path';
import { isInside } from '../../shared/paths.ts';
import { lstatIfPresent, readBytes, readJson } from '../../system/files.ts';
import { codeOf } from './fixed-port.ts';
import type { Command } from './follow-script.ts';
import { readArguments } from './shell-words.ts';

/** Programs that run a JavaScript or TypeScript file. */
export const RUNS_A_FILE =
  /^(?:node|nodemon|node-dev|tsx|ts-node(?:-dev|-esm)?|tsnd|babel-node|vite-node|esno|jiti|bun|deno|nest|nyc)$/;

const VALUED =
  '-r --require --import --loader --env-file -e --ext -w -i --ignore --ignore-watch --exclude --include ' +
  '-P --project --tsconfig --config --delay --watch-path';
const ENDINGS = ['', '.ts', '.js', '.mts', '.mjs', '.cjs', '.tsx', '/index.ts', '/index.js'];
const IMPORT = /\b(?:from|import|require)\s*\(?\s*["'](\.\.?\/[^"'\n]+)["']/g;
const MAX_FILES = 40;
const MAX_BYTES = 256 * 1024;

/** The source file that a path stands for. A new worktree has no build output yet, so that is never read. */
function sourceAt(root: string, path: string): string | undefined {
  const source = path.replace(/(^|\/)(?:dist|build|out)\/(?:src\/)?/, '$1src/');
  if (!isInside(root, join(root, source)) || source.includes('node_modules/')) return undefined;
  const stem = source.replace(/\.[cm]?js$/, '');
  const isFile = (file: string): boolean => {
    const stats = lstatIfPresent(join(root, file));
    return stats?.isFile() === true && stats.size <= MAX_BYTES;
  };
  const candidates = [source, ...ENDINGS.map((ending) => join(stem + ending))];
  return candidates.filter((file) => /\.[cm]?[jt]sx?$/.test(file)).find(isFile);
}

/** The file that a command such as `tsx watch src/server.ts` runs. */
export function entryOf(root: string, { words, directory, script }: Command): string | undefined {
  const [program = '', ...rest] = words;
  const { operands } = readArguments(rest, program === 'nodemon' ? `${VALUED} --watch` : VALUED);
  let named = operands.filter((word) => !/^(?:watch|run|\.)$/.test(word));
  if (program === 'nest') {
    if (operands[0] !== 'start') return undefined;
    named = [`apps/${operands[1]}/src/main.ts`, 'src/main.ts'];
  } else if (named.length === 0 && (program === 'nodemon' || operands.includes('.'))) {
    const { exec } = readJson<{ exec?: unknown }>(join(root, directory, 'nodemon.json')) ?? {};
    named = [...String(exec ?? '').split(' '), script.owner.main ?? 'index.js'].filter(Boolean);
  }
  return named.map((path) => sourceAt(root, join(directory, path))).find(Boolean);
}

/** The entry file and the project's files that it imports, nearest first. Each is read only when it is asked for. */
export function* sourcesFrom(root: string, entry: string): Generator<{ file: string; code: string }> {
  const files = new Set([entry]);
  for (const file of files) {
    const code = codeOf(readBytes(join(root, file))?.toString() ?? '');
    yield { file, code };
    for (const [, path = ''] of code.matchAll(IMPORT)) {
      const imported = files.size < MAX_FILES && sourceAt(root, join(dirname(file), path));
      if (imported) files.add(imported);
    }
  }
}
