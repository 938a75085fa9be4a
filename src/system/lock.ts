import { closeSync, fstatSync, openSync, rmSync, statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { statePath, withPrivateParent } from './state.ts';

export interface LockOptions {
  signal?: AbortSignal | undefined;
  /** Called once, if another holder makes us wait. */
  onWait?: () => void;
}

type Release = () => void;

async function tryAcquire(name: string): Promise<Release | undefined> {
  const { tryLock } = await import('fs-native-extensions');
  const path = withPrivateParent(statePath('locks', name));
  const fd = openSync(path, 'a', 0o600);
  // A holder deletes the file as it leaves, and a lock on a deleted file excludes nobody.
  if (tryLock(fd) && statSync(path, { throwIfNoEntry: false })?.ino === fstatSync(fd).ino) {
    return () => {
      rmSync(path, { force: true });
      closeSync(fd);
    };
  }
  closeSync(fd);
  return undefined;
}

async function holding<T>(release: Release, work: () => T | Promise<T>): Promise<T> {
  try {
    return await work();
  } finally {
    release();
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
    const release = await tryAcquire(name);
    if (release) return holding(release, work);
    if (attempt === 0) onWait?.();
    await sleep(Math.min(2 + attempt * 2, 40), undefined, { signal });
  }
}

/** Like `withLock`, but gives `undefined` at once when the lock is taken. */
export async function withLockIfFree<T>(name: string, work: () => T | Promise<T>): Promise<T | undefined> {
  const release = await tryAcquire(name);
  return release && holding(release, work);
}
