import type { Connection } from '../../env/types.ts';
import { ENGINES } from '../engines.ts';
import { referencesInValue } from './from-url.ts';
import { type DatabaseReference, referenceAt } from './reference.ts';

/** The database in a URL, a connection string or a bare name, completed by what its settings file says beside it. */
export function referenceWith(
  value: string,
  { engine, host, port, user, password, hasFixedPort }: Connection,
  defaultUser: string,
): DatabaseReference | undefined {
  if (engine && /^[\w.-]+$/.test(value)) {
    const server = { engine, host: host ?? 'localhost', port: String(port ?? ENGINES[engine].port) };
    return { ...referenceAt(0, { ...server, user, password, name: value }), hasFixedPort };
  }
  const [found] = referencesInValue(value, user ?? defaultUser, engine);
  if (!found) return undefined;
  const { address } = found;
  return {
    ...found,
    address: { ...address, user: address.user ?? user, password: address.password ?? password },
  };
}
