const LOGIN = `set -e
user="\${MONGO_INITDB_ROOT_USERNAME:-$WT_USER}" password="\${MONGO_INITDB_ROOT_PASSWORD:-$WT_PASSWORD}"
umask 077; secret=$(mktemp); trap 'rm -f "$secret"' EXIT
printf 'password: |-\\n  %s\\n' "$password" >"$secret"
login() { "$@" --host "$(hostname)" --port "$WT_PORT" \${user:+--username "$user" --authenticationDatabase admin --config "$secret"}; }
`;

export const ready = `${LOGIN}login timeout 2 mongodump --db wt_env_none --archive >/dev/null`;
export const dump = `${LOGIN}login mongodump --quiet --archive`;
export const load = `${LOGIN}login mongorestore --quiet --drop --stopOnError --archive`;
