import { execFileSync } from 'node:child_process';
import { dirname, join } from 'node:path';
import { createConnection } from 'mysql2/promise';
import { findProgram, lacks } from '../programs.ts';
import { serverHome } from './process.ts';

const SYSTEM = ['/usr/sbin', '/usr/bin'];
const mariadbd = findProgram('mariadbd', SYSTEM);

/** MariaDB installs a `mysqld` too, so Oracle's is looked for in WT_ENV_TEST_MYSQL_BIN first. */
function findOracleServer() {
  const found = findProgram('mysqld', [process.env.WT_ENV_TEST_MYSQL_BIN ?? []].flat());
  return found && !/mariadb/i.test(execFileSync(found, ['--version'], { encoding: 'utf8' }))
    ? found
    : undefined;
}

export const lacksMariadb = () => lacks(mariadbd, 'MariaDB (Debian: mariadb-server)');
export const lacksMysql = () =>
  lacks(findOracleServer(), 'MySQL (conda-forge: mysql-server) and name its bin in WT_ENV_TEST_MYSQL_BIN');

const PASSWORD = 'my-s3cret';
const QUICK = ['--innodb-flush-log-at-trx-commit=0', '--innodb-doublewrite=0', '--sync-binlog=0'];

async function start(program, initialize, extra = []) {
  const home = await serverHome('mysql');
  const { port, directory } = home;
  const socket = join(directory, 'socket');
  const common = ['--no-defaults', `--datadir=${join(directory, 'data')}`];
  initialize(home, common);
  const login = { host: '127.0.0.1', port, user: 'admin', password: PASSWORD };

  async function connect(database, as = login) {
    const connection = await createConnection({
      ...as,
      database,
      multipleStatements: true,
      allowPublicKeyRetrieval: true,
      dateStrings: true,
    });
    return connection.on('error', () => {});
  }

  async function query(name, sql, as) {
    const connection = await connect(name, as);
    try {
      return (await connection.query(sql))[0];
    } finally {
      await connection.end();
    }
  }

  const args = [
    ...common,
    `--port=${port}`,
    '--bind-address=127.0.0.1',
    `--socket=${socket}`,
    ...QUICK,
    ...extra,
  ];
  const asRoot = (sql) => query(undefined, sql, { socketPath: socket, user: 'root' });
  const resume = () => home.launch(program, [...args, '--skip-name-resolve'], () => asRoot('select 1'));
  await resume();
  await asRoot(`create user admin identified by '${PASSWORD}'; grant all on *.* to admin with grant option`);
  return {
    port,
    socket,
    pid: home.pid,
    url: (name) => `mysql://admin:${PASSWORD}@127.0.0.1:${port}/${encodeURIComponent(name)}`,
    address: (name) => ({ engine: 'mysql', ...login, name, options: {} }),
    connect,
    query,
    async databases() {
      const names = (await query(undefined, 'show databases')).map(({ Database }) => Database);
      return names.filter((name) => !/^(mysql|sys|\w+_schema)$/.test(name)).sort();
    },
    async createDatabase(name, sql) {
      await query(undefined, `create database \`${name.replaceAll('`', '``')}\``);
      if (sql) await query(name, sql);
    },
    halt: () => home.halt('SIGTERM'),
    crash: () => home.halt('SIGKILL'),
    resume,
    stop: () => home.remove('SIGKILL'),
  };
}

export const startMariadb = () =>
  start(mariadbd, (home, common) =>
    home.initialize(findProgram('mariadb-install-db', [dirname(mariadbd), ...SYSTEM]), [
      ...common,
      '--skip-test-db',
      '--auth-root-authentication-method=normal',
    ]),
  );

export function startMysql() {
  const mysqld = findOracleServer();
  const initialize = (home, common) =>
    home.initialize(mysqld, [...common, '--initialize-insecure', ...QUICK]);
  return start(mysqld, initialize, ['--mysqlx=off', '--log-bin-trust-function-creators']);
}
