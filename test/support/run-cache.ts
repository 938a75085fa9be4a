import { existsSync, mkdtempSync, renameSync, rmSync } from 'node:fs';
import { join } from 'node:path';

/** A folder that all test files of one run share. The first test that needs it has `fill` make its contents. */
export function cachedFolder(name, fill = (_folder) => {}) {
  const folder = join(process.env.WT_ENV_TEST_CACHE, name);
  if (existsSync(folder)) return folder;
  const draft = mkdtempSync(`${folder}-`);
  try {
    fill(draft);
    renameSync(draft, folder);
  } catch (error) {
    rmSync(draft, { recursive: true, force: true });
    // Another test file may have been faster.
    if (!existsSync(folder)) throw error;
  }
  return folder;
}
