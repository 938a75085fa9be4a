/** `undefined` when `read` throws. For what may be damaged or unreadable, and is reported elsewhere or not needed. */
export function orNothing<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
