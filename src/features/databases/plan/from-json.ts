import type { Setting } from '../../env/plan/view.ts';
import type { DatabaseAddress } from '../address.ts';
import { ENGINES, type EngineName, engineNamed, engineOnPort } from '../drivers/engines.ts';
import type { DatabaseReference } from './reference.ts';

/** A connection object such as node-postgres and Knex take. It is searched as text, for the name's position. */
export function referenceInJson(
  { name: variable, value }: Setting,
  engineHint: EngineName | undefined,
): DatabaseReference | undefined {
  if (!value.startsWith('{')) return undefined;
  const fields = (keys: string): RegExpExecArray[] => [
    ...value.matchAll(new RegExp(String.raw`"(?:${keys})\\?"\s*:\s*(?:\\?"([^"\\]*)|(\d+))`, 'gi')),
  ];
  const field = (keys: string): string | undefined => fields(keys)[0]?.slice(1).find(Boolean);
  const [found, another] = fields('database|dbname');
  const [name, host, port] = [found?.[1], field('host|hostname'), field('port')];
  const stated = field('client|dialect|type|engine|driver|adapter');
  const engine = stated
    ? engineNamed(stated)
    : (engineNamed(variable.replace(/^PG_.*/, 'pg')) ?? engineOnPort(port) ?? engineHint);
  if (!found || another || !name || !host || engine === undefined || engine === 'sqlite') return undefined;
  const address: DatabaseAddress = {
    engine,
    ...(host.startsWith('/') ? { host: '', socket: host } : { host }),
    port: Number(port) || ENGINES[engine].port,
    user: field('user|username'),
    password: field('password'),
    name,
    options: {},
  };
  const end = found.index + found[0].length;
  return { address, rename: (text) => [{ start: end - name.length, end, text }], hasFixedPort: true };
}
