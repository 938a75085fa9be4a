import { createClient, RESP_TYPES } from '@redis/client';
import { type Copy, whenOver } from '../driver.ts';
import { tlsOf } from '../transport.ts';

type Command = <T = string>(...command: (string | Buffer)[]) => Promise<T>;

/** `binary` gives each string of the reply as its bytes. */
export type Send = Command & { binary: Command };

/** Our own connections bear this name, so that they do not make a logical database look taken. */
export const CLIENT_NAME = 'wt-env';

export async function connect({ source, signal }: Pick<Copy, 'source' | 'signal'>): Promise<Send> {
  const { socket: path, host, port, user, password } = source;
  const place = path ? { path } : { host: host || 'localhost', port };
  const tls = tlsOf(source);
  const client = createClient({
    socket: { ...place, ...(tls && { tls: true, ...tls }), reconnectStrategy: false, connectTimeout: 0 },
    username: user || undefined,
    password,
    name: CLIENT_NAME,
    disableClientInfo: true,
  });
  // The command in progress reports the same error.
  client.on('error', () => {});
  whenOver({ signal }, () => client.isOpen && client.destroy());
  await client.connect();
  const typeMapping = { [RESP_TYPES.BLOB_STRING]: Buffer };
  const [text, binary]: [Command, Command] = [
    (...command) => client.sendCommand(command),
    (...command) => client.sendCommand(command, { typeMapping }),
  ];
  return Object.assign(text, { binary });
}

/** One number from the text of `INFO`. */
export function infoNumber(info: string, field: string): number {
  return Number(info.match(new RegExp(`^${field}:(\\d+)`, 'm'))?.[1] ?? 0);
}

/** How many keys each logical database holds. Empty ones are left out. */
export async function keyCounts(send: Send): Promise<Map<number, number>> {
  const lines = (await send('INFO', 'keyspace')).matchAll(/^db(\d+):keys=(\d+)/gm);
  return new Map([...lines].map(([, slot, keys]) => [Number(slot), Number(keys)]));
}
