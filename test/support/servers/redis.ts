import { createClient } from '@redis/client';
import { findProgram, lacks } from '../programs.ts';
import { serverHome } from './process.ts';

const program = findProgram('redis-server');

export const lacksRedis = () => lacks(program, 'Redis (Debian: redis-server)');

const PASSWORD = 'redis-s3cret';

const connectTo = (url) =>
  createClient({ url, socket: { reconnectStrategy: false } })
    .on('error', () => {})
    .connect();

export async function sendTo(url, ...command) {
  const client = await connectTo(url);
  try {
    return await client.sendCommand(command);
  } finally {
    client.destroy();
  }
}

/** `settings` are further arguments of `redis-server`. */
export async function startRedis(settings = [], server = program) {
  const home = await serverHome('redis');
  const { port } = home;
  const url = (slot) => `redis://:${PASSWORD}@127.0.0.1:${port}/${slot}`;

  const connect = (slot) => connectTo(url(slot));
  const send = (slot, ...command) => sendTo(url(slot), ...command);
  const args = ['--port', String(port), '--bind', '127.0.0.1', '--save', '', '--requirepass', PASSWORD];
  const resume = () => home.launch(server, [...args, ...settings], () => send(0, 'PING'));
  await resume();
  return {
    port,
    pid: home.pid,
    url,
    address: (slot) => ({
      engine: 'redis',
      host: '127.0.0.1',
      port,
      password: PASSWORD,
      name: String(slot),
      options: {},
    }),
    connect,
    send,
    /** The numbers of the logical databases that hold keys. */
    databases: async () =>
      [...(await send(0, 'INFO', 'keyspace')).matchAll(/^db(\d+)/gm)].map(([, slot]) => slot),
    async halt() {
      await send(0, 'SAVE');
      await home.halt('SIGTERM');
    },
    crash: () => home.halt('SIGKILL'),
    resume,
    stop: () => home.remove('SIGKILL'),
  };
}
