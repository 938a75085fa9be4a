import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

/** Builds the bundle that users get, unless `scripts/test` has, and makes the folder of `cachedFolder`. */
export function setup() {
  if (!process.env.WT_ENV_TEST_BUILT) execFileSync('npm', ['run', '--silent', 'build'], { stdio: 'inherit' });
  const runCache = mkdtempSync(join(tmpdir(), 'wt-cache-'));
  process.env.WT_ENV_TEST_CACHE = runCache;
  return () => rmSync(runCache, { recursive: true, force: true });
}
