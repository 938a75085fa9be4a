/**
 * Shell scripts that run inside a database's container, where its own tools are. The official images'
 * variables give the login, else WT_USER and WT_PASSWORD do. All go by TCP: while an image initialises,
 * its temporary server listens on the socket alone.
 */
export interface DatabaseScripts {
  ready: string;
  dump: string;
  load: string;
}

const POSTGRES = `set -e
for bin in /usr/lib/postgresql/*/bin; do PATH="$PATH:$bin"; done
export PGHOST=127.0.0.1 PGPORT="$WT_PORT" PGDATABASE=template1
export PGUSER="\${POSTGRES_USER:-\${WT_USER:-postgres}}" PGPASSWORD="\${POSTGRES_PASSWORD:-$WT_PASSWORD}"
[ -z "$POSTGRES_PASSWORD" ] || PGUSER="\${POSTGRES_USER:-postgres}"
`;

const MYSQL = `set -e
root="\${MARIADB_ROOT_PASSWORD:-$MYSQL_ROOT_PASSWORD}"
if [ -n "$root$MYSQL_ALLOW_EMPTY_PASSWORD$MARIADB_ALLOW_EMPTY_ROOT_PASSWORD" ]; then WT_USER=root WT_PASSWORD="$root"; fi
export MYSQL_PWD="$WT_PASSWORD"
client=$(command -v mariadb || command -v mysql)
login() { program=$1; shift; "$program" -h 127.0.0.1 -P "$WT_PORT" -u "\${WT_USER:-root}" "$@"; }
`;

const MONGO = `set -e
user="\${MONGO_INITDB_ROOT_USERNAME:-$WT_USER}" password="\${MONGO_INITDB_ROOT_PASSWORD:-$WT_PASSWORD}"
umask 077; secret=$(mktemp); trap 'rm -f "$secret"' EXIT
printf 'password: |-\\n  %s\\n' "$password" >"$secret"
login() { "$@" --host "$(hostname)" --port "$WT_PORT" \${user:+--username "$user" --authenticationDatabase admin --config "$secret"}; }
`;

export const DATABASE_SCRIPTS: Record<'postgres' | 'mysql' | 'mongodb', DatabaseScripts> = {
  postgres: {
    ready: `${POSTGRES}psql -XAtc 'select 1'`,
    // Roles that the image has already made give errors that do not matter; any in a database does.
    dump: `${POSTGRES}pg_dumpall --globals-only -l template1
printf '%s\\n' '\\set ON_ERROR_STOP on'
names=$(psql -XAtc "select datname from pg_database where datallowconn and datname <> 'template1'")
printf '%s\\n' "$names" | while IFS= read -r name; do
  printf '%s\\n' '\\connect template1'
  PGDATABASE="$name" pg_dump --create --clean --if-exists
done`,
    load: `${POSTGRES}psql -Xq >/dev/null`,
  },
  mysql: {
    ready: `${MYSQL}login "$client" -e 'select 1'`,
    dump: `${MYSQL}dump=$(command -v mariadb-dump || command -v mysqldump)
"$dump" --version | grep -qi maria || gtid=--set-gtid-purged=OFF
names=$(login "$client" -Nre "select schema_name from information_schema.schemata where schema_name not in ('mysql', 'sys', 'information_schema', 'performance_schema')")
[ -z "$names" ] || printf '%s\\n' "$names" | while IFS= read -r name; do
  login "$dump" --single-transaction --routines --events --no-tablespaces $gtid --add-drop-database --databases -- "$name"
done`,
    load: `${MYSQL}login "$client"`,
  },
  mongodb: {
    ready: `${MONGO}login timeout 2 mongodump --db wt_env_none --archive >/dev/null`,
    dump: `${MONGO}login mongodump --quiet --archive`,
    load: `${MONGO}login mongorestore --quiet --drop --stopOnError --archive`,
  },
};
