import type { Copy, Session } from './driver.ts';
import { visitServer } from './watch.ts';

type CopyRequest = Omit<Copy, 'signal'> & { signal: AbortSignal | undefined };

/** Runs `work` on the copy's server. Whatever goes wrong comes out as an error for the user. */
export function withSession<T>(copy: CopyRequest, work: (session: Session) => Promise<T>): Promise<T> {
  return visitServer(copy, (signal, driver) => driver.open({ ...copy, signal }), work);
}

/** Loads PostgreSQL's driver while there is only git to wait for, if this env text suggests that it will be needed. */
export async function preloadDriver(envText: string): Promise<void> {
  if (/postgres/i.test(envText)) await (await import('./postgres/connection.ts')).loadClient();
}
