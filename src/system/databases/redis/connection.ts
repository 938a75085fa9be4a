import { createClient, RESP_TYPES } from '@redis/client';
import { type Copy, whenOver } from '../engine.ts';

export interface Connection {
  send<T = string>(...command: (string | Buffer)[]): Promise<T>;
  /** For keys and values, which need not be text. */
  sendRaw<T>(...command: (string | Buffer)[]): Promise<T>;
}

const AS_BYTES = { typeMapping: { [RESP_TYPES.BLOB_STRING]: Buffer } };

export const CLIENT_NAME = 'wt-env';

export async function connect({ source, signal }: Pick<Copy, 'source' | 'signal'>): Promise<Connection> {
  const { socket: path, host, port, user, password } = source;
  const client = createClient({
    socket: { ...(path ? { path } : { host: host || 'localhost', port }), reconnectStrategy: false },
    username: user || undefined,
    password,
    disableClientInfo: true,
  });
  // The command in progress reports the same error.
  client.on('error', () => {});
  whenOver({ signal }, () => client.isOpen && client.destroy());
  await client.connect();
  await client.sendCommand(['CLIENT', 'SETNAME', CLIENT_NAME]);
  return {
    send: (...command) => client.sendCommand(command),
    sendRaw: (...command) => client.sendCommand(command, AS_BYTES),
  };
}
