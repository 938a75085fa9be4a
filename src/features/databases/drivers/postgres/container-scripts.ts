const LOGIN = `set -e
for bin in /usr/lib/postgresql/*/bin; do PATH="$PATH:$bin"; done
export PGHOST=127.0.0.1 PGPORT="$WT_PORT" PGDATABASE=template1
export PGUSER="\${POSTGRES_USER:-\${WT_USER:-postgres}}" PGPASSWORD="\${POSTGRES_PASSWORD:-$WT_PASSWORD}"
[ -z "$POSTGRES_PASSWORD" ] || PGUSER="\${POSTGRES_USER:-postgres}"
`;

export const ready = `${LOGIN}psql -XAtc 'select 1'`;
// Loading a role that the image has already created fails, which is harmless. Any later error stops the load.
export const dump = `${LOGIN}pg_dumpall --globals-only -l template1
printf '%s\\n' '\\set ON_ERROR_STOP on'
names=$(psql -XAtc "select datname from pg_database where datallowconn and datname <> 'template1'")
printf '%s\\n' "$names" | while IFS= read -r name; do
  printf '%s\\n' '\\connect template1'
  PGDATABASE="$name" pg_dump --create --clean --if-exists
done`;
export const load = `${LOGIN}psql -Xq >/dev/null`;
