import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { findProgram, lacks } from '../programs.ts';
import { serverHome } from './process.ts';

const program = findProgram('pgbouncer', ['/usr/sbin']);

export const lacksPgbouncer = () => lacks(program, 'PgBouncer (Debian: pgbouncer)');

/** A pooler in transaction mode before `server`. `databases` maps each name that it offers to further fields. */
export async function startPgbouncer(server, databases, settings = '') {
  const home = await serverHome('pooler');
  const { port, directory } = home;
  const { user, password } = server.address('');
  const entries = Object.entries(databases).map(
    ([name, fields]) => `${name} = host=127.0.0.1 port=${server.port} ${fields}`,
  );
  writeFileSync(join(directory, 'users'), `"${user}" "${password}"\n"app" "pooler-word"\n`);
  writeFileSync(
    join(directory, 'ini'),
    `[databases]\n${entries.join('\n')}\n[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = ${port}
unix_socket_dir =\nauth_type = scram-sha-256\nauth_file = users\nadmin_users = ${user}\npool_mode = transaction\n${settings}\n`,
  );
  const query = (name, sql) => server.query(name, sql, { port });
  await home.launch(program, ['ini'], () => query('pgbouncer', 'show version'));
  const url = (name) => server.url(name).replace(`:${server.port}/`, `:${port}/`);
  return { port, url, query, stop: () => home.remove('SIGKILL') };
}
