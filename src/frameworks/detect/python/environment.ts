import { existsSync } from 'node:fs';
import { dirname, join } from 'node:path';

const RUNNERS = { 'uv.lock': 'uv', 'poetry.lock': 'poetry', 'pdm.lock': 'pdm', 'Pipfile.lock': 'pipenv' };

/** A uv workspace has one lockfile, above its members. */
function runnerFor(folder: string): string | undefined {
  const has = (name: string): boolean => existsSync(join(folder, name));
  const runner = Object.entries(RUNNERS).find(([lockfile]) => has(lockfile))?.[1];
  return runner || has('.git') || folder === dirname(folder) ? runner : runnerFor(dirname(folder));
}

/** How to run `python …`, or a program such as `flask …`, with the packages of the project in `folder`. */
export function pythonCommand(folder: string, words: string[]): string[] {
  const runner = runnerFor(folder);
  if (runner) return [runner, 'run', ...words];
  // A system's package may come without its program.
  return words[0] === 'python' ? ['python3', ...words.slice(1)] : ['python3', '-m', ...words];
}
