import { execFileSync } from 'node:child_process';
import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

declare module 'vitest' {
  interface ProvidedContext {
    runCache: string;
  }
}

/** Builds the bundle that users get, unless `scripts/test` has, and makes the folder of `cachedFolder`. */
export function setup(project) {
  if (!process.env.WT_ENV_TEST_BUILT) execFileSync('npm', ['run', '--silent', 'build'], { stdio: 'inherit' });
  const runCache = mkdtempSync(join(tmpdir(), 'wt-cache-'));
  project.provide('runCache', runCache);
  return () => rmSync(runCache, { recursive: true, force: true });
}
