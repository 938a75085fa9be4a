import { closeSync, fstatSync, openSync, rmSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { statePath, withPrivateParent } from './state.ts';

interface LockOptions {
  signal?: AbortSignal | undefined;
  /** Called once, if another holder makes us wait. */
  onWait?: () => void;
}

/** `undefined` when the lock is taken. */
async function tryWithLock<T>(name: string, work: () => T | Promise<T>): Promise<{ result: T } | undefined> {
  const { tryLock } = await import('fs-native-extensions');
  const path = withPrivateParent(statePath('locks', name));
  const fd = openSync(path, 'a', 0o600);
  // A holder deletes the file as it leaves, and a lock on a deleted file excludes nobody.
  const isHeld = tryLock(fd) && statSync(path, { throwIfNoEntry: false })?.ino === fstatSync(fd).ino;
  try {
    return isHeld ? { result: await work() } : undefined;
  } finally {
    if (isHeld) rmSync(path, { force: true });
    closeSync(fd);
  }
}

/** Runs `work` under a kernel lock, which ends with its process and so never goes stale. */
export async function withLock<T>(
  name: string,
  work: () => T | Promise<T>,
  { signal, onWait }: LockOptions = {},
): Promise<T> {
  // Polling, because blocking waits would fill Node's four I/O threads and starve the holder.
  for (let attempt = 0; ; attempt++) {
    const done = await tryWithLock(name, work);
    if (done) return done.result;
    if (attempt === 0) onWait?.();
    await sleep(Math.min(2 + attempt * 2, 40), undefined, { signal });
  }
}

/** Like `withLock`, but gives `undefined` at once when the lock is taken. */
export async function withLockIfFree<T>(name: string, work: () => T | Promise<T>): Promise<T | undefined> {
  return (await tryWithLock(name, work))?.result;
}
