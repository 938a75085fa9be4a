import type { Login, ServerClient, ServerClients } from '../driver.ts';
import { clientAddress } from '../transport.ts';
import { CLIENT_NAME, connect } from './connection.ts';

export async function listClients(login: Login): Promise<ServerClients> {
  const send = await connect(login);
  const own = String(await send('CLIENT', 'ID'));
  const clients = (await send('CLIENT', 'LIST'))
    .trim()
    .split('\n')
    .map((line): ServerClient => {
      const field = (name: string): string => ` ${line}`.match(new RegExp(` ${name}=(\\S*)`))?.[1] ?? '';
      // Channels are the same in every number, so a subscriber need not select one.
      const usesNone = field('name') === CLIENT_NAME || field('flags').includes('P');
      return {
        from: clientAddress(field('addr')) ?? 'socket',
        database: usesNone ? null : field('db'),
        isAsking: field('id') === own,
      };
    });
  return { clients };
}
