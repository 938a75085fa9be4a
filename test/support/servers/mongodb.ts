import { MongoClient } from 'mongodb';
import { findProgram, lacks } from '../programs.ts';
import { serverHome } from './process.ts';

const program = findProgram('mongod');

export const lacksMongodb = () => lacks(program, 'MongoDB (conda-forge: mongodb)');

const PASSWORD = 'mongo-s3cret';

export async function startMongodb() {
  const home = await serverHome('mongo');
  const { port, directory } = home;
  const url = (name) => `mongodb://admin:${PASSWORD}@127.0.0.1:${port}/${name}?authSource=admin`;

  /** Runs `work` with a database, on a connection of its own. */
  async function use(name, work, target = url('')) {
    const client = new MongoClient(target, { serverSelectionTimeoutMS: 5000, minHeartbeatFrequencyMS: 50 });
    try {
      return await work(client.db(name));
    } finally {
      await client.close();
    }
  }

  const anonymously = (command) => use('admin', (db) => db.command(command), `mongodb://127.0.0.1:${port}`);
  const args = [
    '--dbpath',
    directory,
    '--port',
    String(port),
    '--bind_ip',
    '127.0.0.1',
    '--nounixsocket',
    '--auth',
  ];
  const resume = () => home.launch(program, args, () => anonymously({ ping: 1 }));
  await resume();
  await anonymously({ createUser: 'admin', pwd: PASSWORD, roles: ['root'] });
  return {
    port,
    pid: home.pid,
    url,
    address: (name) => ({
      engine: 'mongodb',
      host: '127.0.0.1',
      port,
      user: 'admin',
      password: PASSWORD,
      name,
      options: { authSource: 'admin' },
    }),
    use,
    async databases() {
      const { databases } = await use('admin', (db) => db.admin().listDatabases());
      return databases.map(({ name }) => name).filter((name) => !/^(admin|config|local)$/.test(name));
    },
    halt: () => home.halt('SIGTERM'),
    crash: () => home.halt('SIGKILL'),
    resume,
    stop: () => home.remove('SIGKILL'),
  };
}
