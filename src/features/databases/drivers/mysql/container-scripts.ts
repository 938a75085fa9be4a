const LOGIN = `set -e
root="\${MARIADB_ROOT_PASSWORD:-$MYSQL_ROOT_PASSWORD}"
if [ -n "$root$MYSQL_ALLOW_EMPTY_PASSWORD$MARIADB_ALLOW_EMPTY_ROOT_PASSWORD" ]; then WT_USER=root WT_PASSWORD="$root"; fi
export MYSQL_PWD="$WT_PASSWORD"
client=$(command -v mariadb || command -v mysql)
login() { program=$1; shift; "$program" -h 127.0.0.1 -P "$WT_PORT" -u "\${WT_USER:-root}" "$@"; }
`;

export const ready = `${LOGIN}login "$client" -e 'select 1'`;
export const dump = `${LOGIN}dump=$(command -v mariadb-dump || command -v mysqldump)
"$dump" --version | grep -qi maria || gtid=--set-gtid-purged=OFF
names=$(login "$client" -Nre "select schema_name from information_schema.schemata where schema_name not in ('mysql', 'sys', 'information_schema', 'performance_schema')")
[ -z "$names" ] || printf '%s\\n' "$names" | while IFS= read -r name; do
  login "$dump" --single-transaction --routines --events --no-tablespaces $gtid --add-drop-database --databases -- "$name"
done`;
export const load = `${LOGIN}login "$client"`;
