import { readlink } from 'node:fs/promises';
import { exec } from './exec.ts';

/** `undefined` for another user's process, and for one that has just ended. */
export async function workingDirectoryOf(pid: number): Promise<string | undefined> {
  if (process.platform === 'linux') return readlink(`/proc/${pid}/cwd`).catch(() => undefined);
  const { stdout } = await exec('lsof', ['-a', '-d', 'cwd', '-Fn', '-p', String(pid)]);
  return stdout.match(/^n(.*)$/m)?.[1];
}
