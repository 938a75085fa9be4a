import { connect, type Socket } from 'node:net';
import type { DatabaseAddress } from '../address.ts';
import { SILENCE_MS } from '../drivers/driver.ts';
import { tlsOf } from '../drivers/transport.ts';

const encode = (command: string[]): string =>
  `*${command.length}\r\n${command.map((word) => `$${Buffer.byteLength(word)}\r\n${word}\r\n`).join('')}`;

async function open(address: DatabaseAddress): Promise<Socket> {
  const { socket: path, host, port } = address;
  const place = path ? { path } : { host: host || 'localhost', port };
  const tls = tlsOf(address);
  return tls ? (await import('node:tls')).connect({ ...place, ...tls }) : connect(place);
}

export const loginTo = ({ user, password }: DatabaseAddress): string[][] =>
  password ? [['AUTH', ...(user ? [user] : []), password]] : [];

/**
 * A server's replies as they came, or nothing if it cannot be reached. The Redis client is not used, because
 * loading it takes longer than starting a server.
 */
export async function ask(
  address: DatabaseAddress,
  commands: string[][],
  signal?: AbortSignal,
): Promise<string> {
  const socket = await open(address);
  const end = (): void => void socket.destroy();
  signal?.addEventListener('abort', end);
  let replies = '';
  socket.setEncoding('utf8').setTimeout(SILENCE_MS, end).on('error', end);
  socket.on('data', (text) => {
    replies += text;
  });
  socket.write([...commands, ['QUIT']].map(encode).join(''));
  await new Promise((resolve) => socket.on('close', resolve));
  signal?.removeEventListener('abort', end);
  signal?.throwIfAborted();
  return replies;
}

/** One field of the reply to `INFO`. */
export const infoField = (replies: string, field: string): string | undefined =>
  replies.match(new RegExp(`^${field}:(.*)`, 'm'))?.[1];
