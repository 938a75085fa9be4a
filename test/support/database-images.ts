import { postgresBin } from './servers/postgres.ts';

/** The machine's own programs, mounted over a busybox image that has none. */
export const HOST_MOUNTS = ['/usr', '/lib', '/lib64', '/etc/passwd', '/etc/group', '/etc/alternatives'].map(
  (path) => `${path}:${path}:ro`,
);

/** A service that starts as the official image does: it initialises an empty volume, then serves. */
export function postgresService(port) {
  const script = `chown postgres $$PGDATA; chmod 700 $$PGDATA; as="/usr/bin/setpriv --reuid postgres --regid postgres --clear-groups"
if [ ! -e $$PGDATA/PG_VERSION ]; then
  echo $$POSTGRES_PASSWORD >/tmp/password
  $$as initdb -U $$POSTGRES_USER --pwfile /tmp/password -A scram-sha-256 --no-sync --locale C -E UTF8
  echo 'host all all all scram-sha-256' >>$$PGDATA/pg_hba.conf
  echo "create database $$POSTGRES_DB" | $$as postgres --single postgres
fi
exec $$as postgres -h 0.0.0.0 -k /tmp -F`;
  return {
    image: 'busybox:local',
    command: ['/bin/sh', '-ec', script],
    stop_signal: 'SIGINT',
    environment: {
      PATH: `${postgresBin}:/usr/bin:/bin`,
      PGDATA: '/var/lib/postgresql/data',
      POSTGRES_USER: 'app',
      POSTGRES_PASSWORD: 'db-s3cret',
      POSTGRES_DB: 'shop',
    },
    ports: [`127.0.0.1:${port}:5432`],
    volumes: [...HOST_MOUNTS, 'data:/var/lib/postgresql/data'],
    healthcheck: {
      test: ['CMD', 'pg_isready', '-h', '127.0.0.1', '-U', 'app'],
      interval: '200ms',
      retries: 300,
    },
  };
}

export function mariadbService(port) {
  const script = `if [ ! -e /var/lib/mysql/mysql ]; then mariadb-install-db --no-defaults --datadir=/var/lib/mysql --auth-root-authentication-method=normal >/dev/null; fi
cat >/tmp/init.sql <<END
create database if not exists shop;
grant all on *.* to root@'%' identified by '$$MARIADB_ROOT_PASSWORD';
grant all on *.* to root@'127.0.0.1' identified by '$$MARIADB_ROOT_PASSWORD';
END
exec mariadbd --no-defaults --user=root --datadir=/var/lib/mysql --socket=/tmp/socket --pid-file=/tmp/pid --skip-name-resolve --init-file=/tmp/init.sql`;
  return {
    image: 'busybox:local',
    command: ['/bin/sh', '-ec', script],
    environment: { PATH: '/usr/sbin:/usr/bin:/bin', MARIADB_ROOT_PASSWORD: 'db-s3cret' },
    ports: [`127.0.0.1:${port}:3306`],
    volumes: [...HOST_MOUNTS, 'data:/var/lib/mysql'],
    healthcheck: {
      test: ['CMD', 'mariadb', '-h', '127.0.0.1', '-pdb-s3cret', '-e', 'select 1'],
      interval: '200ms',
      retries: 300,
    },
  };
}

/** `prefix` is the installation that has mongod and its tools. */
export function mongodbService(port, prefix) {
  return {
    image: 'busybox:local',
    command: ['mongod', '--bind_ip_all', '--dbpath', '/data/db'],
    environment: { PATH: `${prefix}/bin:/usr/bin:/bin` },
    ports: [`127.0.0.1:${port}:27017`],
    volumes: [...HOST_MOUNTS, `${prefix}:${prefix}:ro`, 'data:/data/db'],
  };
}

export const clientService = (environment) => ({
  image: 'busybox:local',
  command: ['sleep', '600'],
  stop_grace_period: '0s',
  environment: { PATH: `${postgresBin}:/usr/bin:/bin`, ...environment },
  volumes: HOST_MOUNTS,
  depends_on: ['db'],
});

export const redisService = (port) => ({
  image: 'busybox:local',
  command: ['/usr/bin/redis-server', '--protected-mode', 'no', '--save', ''],
  ports: [`127.0.0.1:${port}:6379`],
  volumes: HOST_MOUNTS,
  healthcheck: { test: ['CMD', '/usr/bin/redis-cli', 'ping'], interval: '200ms', retries: 300 },
});
