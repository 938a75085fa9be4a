import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { existsSync, mkdirSync, mkdtempSync, realpathSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, onTestFinished, vi } from 'vitest';
import { findProgram, lacks } from './programs.ts';
import { Sandbox } from './sandbox.ts';

const PYTHON = '/usr/bin/python3';
const SCRIPT = fileURLToPath(new URL('case-folding.py', import.meta.url));

/** For `skipIf`. */
export const lacksCaseFolding = () =>
  lacks(
    existsSync('/dev/fuse') &&
      findProgram('fusermount') &&
      spawnSync(PYTHON, ['-c', 'import fusepy']).status === 0,
    'python3-fusepy and fuse',
  );

/** Mounts an empty disk that ignores case until the test ends, and gives its path. */
export async function mountCaseFoldingDisk() {
  const home = realpathSync(mkdtempSync(join(tmpdir(), 'wt-disk-')));
  const [store, disk] = [join(home, 'store'), join(home, 'disk')];
  for (const directory of [store, disk]) mkdirSync(directory);
  const server = spawn(PYTHON, [SCRIPT, store, disk, '0'], { stdio: 'inherit' });
  onTestFinished(() => {
    execFileSync('fusermount', ['-uz', disk]);
    server.kill('SIGKILL');
    rmSync(home, { recursive: true, force: true });
  });
  await vi.waitFor(() => expect(statSync(disk).dev).not.toBe(statSync(home).dev), { timeout: 30_000 });
  return disk;
}

/** A sandbox that is wholly on such a disk. */
export async function caseFoldingSandbox(env) {
  return new Sandbox(env, await mountCaseFoldingDisk());
}
