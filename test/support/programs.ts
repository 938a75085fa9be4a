import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export function findProgram(name, extraDirectories = []) {
  return [...extraDirectories, ...(process.env.PATH ?? '').split(delimiter)]
    .map((directory) => join(directory, name))
    .find((path) => existsSync(path));
}

/** For `describe.skipIf`: says what to install. Under `.ci/run` a skip is a failure. */
export function lacks(found, whatToInstall) {
  if (found) return false;
  if (process.env.WT_ENV_REQUIRE_ALL) throw new Error(`Required for these tests: ${whatToInstall}`);
  console.warn(`Skipping tests. To run them, install ${whatToInstall}.`);
  return true;
}
