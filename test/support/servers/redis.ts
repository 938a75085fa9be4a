import { createClient } from '@redis/client';
import { findProgram, lacks } from '../programs.ts';
import { serverHome } from './process.ts';

const program = findProgram('redis-server');

export const lacksRedis = () => lacks(program, 'Redis (Debian: redis-server)');

const PASSWORD = 'redis-s3cret';

/** `settings` are further arguments of `redis-server`. */
export async function startRedis(settings = []) {
  const home = await serverHome('redis');
  const { port } = home;
  const url = (slot) => `redis://:${PASSWORD}@127.0.0.1:${port}/${slot}`;

  const connect = (slot) =>
    createClient({ url: url(slot), socket: { reconnectStrategy: false } })
      .on('error', () => {})
      .connect();

  async function send(slot, ...command) {
    const client = await connect(slot);
    try {
      return await client.sendCommand(command);
    } finally {
      client.destroy();
    }
  }

  const args = ['--port', String(port), '--bind', '127.0.0.1', '--save', '', '--requirepass', PASSWORD];
  const resume = () => home.launch(program, [...args, ...settings], () => send(0, 'PING'));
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
